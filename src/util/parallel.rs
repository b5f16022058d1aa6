//! Parallel maps over streams and rows, with results in input order.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;

use ndarray::{Array2, ArrayBase, Data, Ix3};
use rayon::prelude::*;

/// Runs `work` on each of `items` on all threads, and hands the results to `consume` in order. Only
/// the items in flight are in memory. The error that comes back is the first in that order.
pub(crate) fn par_map_ordered<Item: Send, Output: Send, E: Send>(
    items: impl Iterator<Item = Result<Item, E>> + Send,
    work: impl Fn(Item) -> Result<Output, E> + Sync,
    consume: impl FnMut(Output) -> Result<(), E> + Send,
) -> Result<(), E> {
    let queue = Mutex::new((0, BTreeMap::new(), consume));
    items.enumerate().par_bridge().try_for_each(|(position, item)| {
        let output = item.and_then(&work);
        // A poisoned lock means a panic, which rayon passes on.
        let Ok(mut queue) = queue.lock() else { return Ok(()) };
        let (next, pending, consume) = &mut *queue;
        pending.insert(position, output);
        while let Some(output) = pending.remove(next) {
            consume(output?)?;
            *next += 1;
        }
        Ok(())
    })
}

/// `0..count` in ranges of `length`.
pub(crate) fn split_range(
    count: usize,
    length: usize,
) -> impl Iterator<Item = Range<usize>> + Send {
    (0..count).step_by(length).map(move |start| start..count.min(start + length))
}

/// Images in a task: a multiple of every lane count, and enough to outweigh the task's set-up.
const ROWS_PER_TASK: usize = 256;

/// Each image of an array in standard layout, as one slice.
pub(crate) fn split_images<D: Data<Elem = u8>>(images: &ArrayBase<D, Ix3>) -> Vec<&[u8]> {
    let (_, height, width) = images.dim();
    let pixels = images.as_slice().expect("the images are in standard layout");
    pixels.chunks_exact((height * width).max(1)).collect()
}

/// A row of `columns` values for each image, given as its pixels or its features. `fill` gets the
/// position of a task's first image, the task's images, and their rows.
pub(crate) fn par_map_rows<X: Sync, T: Copy + Default + Send>(
    images: &[&[X]],
    columns: usize,
    fill: impl Fn(usize, &[&[X]], &mut [T]) + Sync,
) -> Array2<T> {
    par_map_rows_into(Vec::new(), images, columns, fill)
}

/// [`par_map_rows`] in the memory of `values` if that is large enough, as fresh memory is slow to touch.
pub(crate) fn par_map_rows_into<X: Sync, T: Copy + Default + Send>(
    mut values: Vec<T>,
    images: &[&[X]],
    columns: usize,
    fill: impl Fn(usize, &[&[X]], &mut [T]) + Sync,
) -> Array2<T> {
    let length = images.len() * columns;
    if values.capacity() < length {
        drop(values);
        values = vec![T::default(); length];
    }
    values.resize(length, T::default());
    if images.len() <= ROWS_PER_TASK {
        // Waking the pool would consume longer than the work.
        fill(0, images, &mut values);
    } else {
        let tasks =
            images.par_chunks(ROWS_PER_TASK).zip(values.par_chunks_mut(ROWS_PER_TASK * columns));
        tasks.enumerate().for_each(|(task, (images, out))| fill(task * ROWS_PER_TASK, images, out));
    }
    Array2::from_shape_vec((images.len(), columns), values).expect("there is a row for each image")
}

/// Each row of an array in standard layout, as a slice.
pub(crate) fn split_rows<D: ndarray::Data>(
    records: &ndarray::ArrayBase<D, ndarray::Ix2>,
) -> Vec<&[D::Elem]> {
    records.rows().into_iter().map(|row| row.to_slice().expect("the rows are contiguous")).collect()
}
