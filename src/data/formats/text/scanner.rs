//! A SIMD scanner for cells that are plain integers from 0 to 255.
//!
//! For each byte of a block it computes the value of the up to three digits before it, and then
//! keeps the values at the separators. It has no branch for each cell.

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x32};

const BLOCK_BYTES: usize = 32;
/// The digit value of any other byte.
const NON_DIGIT: u8 = 10;

const TENS: [u8; 16] = [0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 0, 0, 0, 0, 0, 0];
const HUNDREDS: [u8; 16] = [0, 100, 200, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
/// For each hundreds digit, the smallest value of the last two digits that exceeds 255.
const OVERFLOW_LIMITS: [u8; 16] = [100, 100, 56, 0, 0, 0, 0, 0, 0, 0, 100, 0, 0, 0, 0, 0];

/// Appends the first `count` cells of `text` to `output`, and returns the offset of the separator
/// after the last, or `text.len()`.
///
/// Returns `None`, with `output` unspecified, unless there are `count` cells of one to three digits
/// with a value of at most 255.
#[inline(always)]
pub(super) fn scan_integers<S: Simd>(
    simd: S,
    text: &[u8],
    separator: u8,
    count: usize,
    output: &mut Vec<u8>,
) -> Option<usize> {
    let start = output.len();
    // Each block stores a whole vector.
    output.resize(start + count + BLOCK_BYTES, 0);
    let values = &mut output[start..];

    let (blocks, remainder) = text.as_chunks::<BLOCK_BYTES>();
    // The end of the text counts as a separator, and the empty cells after it as invalid.
    let mut last_block = [separator; BLOCK_BYTES];
    last_block[..remainder.len()].copy_from_slice(remainder);

    let tens_table = u8x32::block_splat(u8x16::from_slice(simd, &TENS));
    let hundreds_table = u8x32::block_splat(u8x16::from_slice(simd, &HUNDREDS));
    let limit_table = u8x32::block_splat(u8x16::from_slice(simd, &OVERFLOW_LIMITS));
    let non_digit = u8x32::splat(simd, NON_DIGIT);

    let (mut previous, mut previous_digit_bits, mut scanned_count) = (non_digit, 0, 0);
    for index in 0..=blocks.len() {
        let bytes = u8x32::from_slice(simd, blocks.get(index).unwrap_or(&last_block));
        let digits = (bytes - b'0').min(non_digit);
        let is_separator = bytes.simd_eq(separator);

        let ones = previous.slide::<31>(digits);
        let tens = previous.slide::<30>(digits);
        // Without a tens digit, the byte before it belongs to another cell.
        let hundreds = tens.simd_eq(non_digit).select(non_digit, previous.slide::<29>(digits));
        let last_two = ones + tens_table.swizzle_dyn_within_blocks(tens);
        let value = last_two + hundreds_table.swizzle_dyn_within_blocks(hundreds);
        let overflows = last_two.simd_ge(limit_table.swizzle_dyn_within_blocks(hundreds));
        value.compress(is_separator).store_slice(&mut values[scanned_count..][..BLOCK_BYTES]);

        let separator_bits = is_separator.to_bitmask() as u32;
        let digit_bits = !(digits.simd_eq(non_digit).to_bitmask() as u32);
        let history = u64::from(digit_bits) << 32 | u64::from(previous_digit_bits);
        let pairs = history & history << 1;
        let is_too_long = ((pairs & pairs << 2) >> 32) as u32;
        let is_empty_or_large = !((history >> 31) as u32) | overflows.to_bitmask() as u32;
        let invalid_bits =
            !(digit_bits | separator_bits) | is_too_long | (separator_bits & is_empty_or_large);

        let cell_count = separator_bits.count_ones() as usize;
        if scanned_count + cell_count >= count {
            let later_bits =
                (scanned_count + 1..count).fold(separator_bits, |bits, _| bits & (bits - 1));
            let end = later_bits.trailing_zeros();
            output.truncate(start + count);
            return (invalid_bits.trailing_zeros() > end)
                .then_some(index * BLOCK_BYTES + end as usize);
        }
        if invalid_bits != 0 {
            break;
        }
        (previous, previous_digit_bits) = (digits, digit_bits);
        scanned_count += cell_count;
    }
    None
}
