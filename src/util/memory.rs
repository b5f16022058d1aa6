//! Refuses work that would not fit in memory, before the system kills it.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::text::format_bytes;

/// Asking the system takes longer than a job of this size does.
const UNCHECKED_BYTES: u64 = 32 << 20;

/// Work needs more memory than is free.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{what} would take {} of memory, and {} are free", format_bytes(*needed), format_bytes(*free))]
pub struct OutOfMemory {
    /// What the memory is for.
    pub what: String,
    /// The bytes that it needs.
    pub needed: u64,
    /// The bytes that are free.
    pub free: u64,
}

/// Checks that a table of `rows` by `columns` values of type `T` fits in free memory.
pub(crate) fn check_available<T>(
    rows: usize,
    columns: usize,
    what: impl FnOnce() -> String,
) -> Result<(), OutOfMemory> {
    let needed = (rows as u64).saturating_mul(columns as u64).saturating_mul(size_of::<T>() as u64);
    let free = if needed <= UNCHECKED_BYTES { u64::MAX } else { get_available_bytes() };
    if needed > free { Err(OutOfMemory { what: what(), needed, free }) } else { Ok(()) }
}

/// The bytes that this process can still take, by the machine's free memory, its own cgroup, and
/// its resource limits.
pub(crate) fn get_available_bytes() -> u64 {
    let (Ok(mut system), Ok(id)) = (System::new(), sysinfo::get_current_pid()) else {
        return u64::MAX;
    };
    system.refresh_memory();
    let memory_only = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, memory_only);
    let process = system.process(id);
    let in_cgroup = process
        .and_then(|process| process.cgroup_limits())
        .map(|limits| limits.total_memory.saturating_sub(limits.rss));
    // The virtual size would count what the allocator has reserved and can still hand out.
    let resident = process.map_or(0, |process| process.memory());
    let in_limits = get_resource_limit().map(|limit| limit.saturating_sub(resident));
    in_cgroup.into_iter().chain(in_limits).fold(system.available_memory(), u64::min)
}

/// The lower of `ulimit -v` and `ulimit -d`, in bytes.
fn get_resource_limit() -> Option<u64> {
    cfg_select! {
        unix => {
            use rustix::process::{Resource, getrlimit};
            [Resource::As, Resource::Data].into_iter().filter_map(|kind| getrlimit(kind).current).min()
        }
        _ => { None }
    }
}
