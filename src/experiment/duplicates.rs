//! Identical images, and the groups of rows that must stay on one side of a split.

use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;
use foldhash::fast::RandomState;
use rayon::prelude::*;

/// For each image, the index of the first image that is identical to it.
pub(super) fn find_first_copies(images: &[&[u8]]) -> Vec<usize> {
    let hasher = RandomState::default();
    let hashes: Vec<u64> =
        images.par_iter().with_min_len(2048).map(|image| hasher.hash_one(image)).collect();
    let mut first_copies = find_first_occurrences(hashes.into_iter());
    let is_collision =
        |(row, &first): (usize, &usize)| first != row && images[first] != images[row];
    if first_copies.iter().enumerate().any(is_collision) {
        first_copies = find_first_occurrences(images.iter());
    }
    first_copies
}

/// For each key, the index of its first occurrence.
pub(super) fn find_first_occurrences<K: Hash + Eq>(keys: impl Iterator<Item = K>) -> Vec<usize> {
    let mut indices = HashMap::default();
    indices.reserve(keys.size_hint().0);
    keys.enumerate().map(|(index, key)| *indices.entry(key).or_insert(index)).collect()
}

/// Joins two partitions, each given as the first member of every row's set. Rows that either one
/// connects get the same first member.
pub(super) fn join_partitions(first: &[usize], second: &[usize]) -> Vec<usize> {
    let mut parents = first.to_vec();
    for (row, &other) in second.iter().enumerate() {
        let [a, b] = [row, other].map(|row| find_root(&mut parents, row));
        parents[a.max(b)] = a.min(b);
    }
    (0..parents.len()).map(|row| find_root(&mut parents, row)).collect()
}

fn find_root(parents: &mut [usize], mut row: usize) -> usize {
    while parents[row] != row {
        parents[row] = parents[parents[row]];
        row = parents[row];
    }
    row
}
