//! The fused SIMD kernel: 8-bit products, the exponential and the sum into scores, in registers.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8, i8x32, i16x16, i32x8, u8x32, u16x16, u32x8};

use super::rows::{MAX_VALUE, QuantizedRows};
use crate::perceptron::kernel::ROUNDING_BIAS;
use crate::util::simd;

const LANES: usize = 8;
/// Row vectors × terms in the register tile. With its operands it fills AVX2's 16 registers.
const VECTORS: usize = 3;
const TERM_GROUP: usize = 3;
pub(super) const PANEL_ROWS: usize = VECTORS * LANES;

/// One update: `amount` × K(`row`, ·) is added to each of two outputs.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub(super) row: usize,
    pub(super) changes: [(u32, f32); 2],
}

/// A value for each row of a panel.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Column<T>([[T; LANES]; VECTORS]);

/// Up to [`PANEL_ROWS`] rows, transposed so that each has a SIMD lane, with their scores.
#[derive(Default)]
pub(super) struct Panel {
    /// The rows' words, with [`MAX_VALUE`] added to each value to make it unsigned.
    words: Vec<Column<u32>>,
    squared_norms: Column<i32>,
    /// A column for each output.
    scores: Vec<Column<f32>>,
}

impl Panel {
    /// Loads `rows`, and their scores from `scores`, which has shape (all rows, `output_count`).
    pub(super) fn load_rows(
        &mut self,
        quantized: &QuantizedRows,
        rows: &[usize],
        scores: &[f32],
        output_count: usize,
    ) {
        const OFFSET: u32 = u32::from_ne_bytes([MAX_VALUE as u8; 4]);
        const SIGN_BITS: u32 = 0x8080_8080;
        self.words.resize(quantized.word_count(), Column::default());
        self.scores.resize(output_count, Column::default());
        rows.iter().for_each(|&row| simd::prefetch_slice(quantized.get_words(row)));
        for (lane, &row) in rows.iter().enumerate() {
            for (column, word) in self.words.iter_mut().zip(quantized.get_words(row)) {
                // A wrapping addition in each byte.
                column.0.as_flattened_mut()[lane] =
                    ((word & !SIGN_BITS) + OFFSET) ^ (word & SIGN_BITS);
            }
            self.squared_norms.0.as_flattened_mut()[lane] = quantized.summaries[row].squared_norm;
            for (column, &score) in self.scores.iter_mut().zip(&scores[row * output_count..]) {
                column.0.as_flattened_mut()[lane] = score;
            }
        }
    }

    pub(super) fn get_scores(&self, lane: usize) -> impl Iterator<Item = f32> {
        self.scores.iter().map(move |column| column.0.as_flattened()[lane])
    }

    /// Adds `terms` to the scores in order, so the result does not depend on how they are batched.
    pub(super) fn add_terms(&mut self, quantized: &QuantizedRows, terms: &[Term]) {
        dispatch!(simd::get_level(), simd => {
            let (groups, remainder) = terms.as_chunks::<TERM_GROUP>();
            for group in groups {
                self.add_group(simd, quantized, group);
            }
            for term in remainder {
                self.add_group(simd, quantized, std::array::from_ref(term));
            }
        });
    }

    #[inline(always)]
    fn add_group<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        quantized: &QuantizedRows,
        terms: &[Term; N],
    ) {
        let word_count = self.words.len();
        let mut term_words = [&[][..]; N];
        let mut sums = [[i16x16::splat(simd, 0); VECTORS]; N];
        for index in 0..N {
            let row = terms[index].row;
            term_words[index] = &quantized.get_words(row)[..word_count];
            let correction = u32x8::splat(simd, quantized.summaries[row].offset_correction);
            sums[index] = [correction.bitcast(); VECTORS];
        }
        // The sums wrap on the way, but `QuantizedRows` bounds their final values.
        for word in 0..word_count {
            for index in 0..N {
                let signed = u32x8::splat(simd, term_words[index][word]).bitcast();
                for vector in 0..VECTORS {
                    let unsigned = u32x8::from_slice(simd, &self.words[word].0[vector]).bitcast();
                    sums[index][vector] += multiply_pairs(simd, unsigned, signed);
                }
            }
        }
        for (term, sums) in terms.iter().zip(sums) {
            let mut values = [f32x8::splat(simd, 0.0); VECTORS];
            for vector in 0..VECTORS {
                let squared_distance = sums[vector].pairwise_dot_product(i16x16::splat(simd, -2))
                    + i32x8::from_slice(simd, &self.squared_norms.0[vector])
                    + quantized.summaries[term.row].squared_norm;
                let squared_distance: f32x8<S> = squared_distance.to_float();
                values[vector] =
                    approximate_exp2(simd, squared_distance * quantized.exponent_scale);
            }
            for (output, amount) in term.changes {
                for (scores, value) in self.scores[output as usize].0.iter_mut().zip(values) {
                    value.mul_add(amount, f32x8::from_slice(simd, scores)).store_slice(scores);
                }
            }
        }
    }
}

/// The sum of the products of each pair of adjacent bytes, which must fit in 16 bits.
#[inline(always)]
fn multiply_pairs<S: Simd>(simd: S, unsigned: u8x32<S>, signed: i8x32<S>) -> i16x16<S> {
    // fearless_simd has no portable operation for x86's mixed-sign instruction.
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        use fearless_simd::Avx2;
        fearless_simd::kernel!(
            #[inline(always)]
            fn multiply_add(avx2: Avx2, unsigned: [u8; 32], signed: [i8; 32]) -> [i16; 16] {
                let unsigned: u8x32<Avx2> = unsigned.simd_into(avx2);
                let signed: i8x32<Avx2> = signed.simd_into(avx2);
                let sums = std::arch::x86_64::_mm256_maddubs_epi16(unsigned.into(), signed.into());
                i16x16::simd_from(avx2, sums).into()
            }
        );
        return multiply_add(avx2, unsigned.into(), signed.into()).simd_into(simd);
    }
    let (unsigned, signed): (u16x16<S>, i16x16<S>) = (unsigned.bitcast(), signed.bitcast());
    let (low, high): (i16x16<S>, i16x16<S>) =
        ((unsigned & 0xff).bitcast(), (unsigned >> 8).bitcast());
    low * ((signed << 8) >> 8) + high * (signed >> 8)
}

/// 2^x for x ≤ 0, with a relative error of about 1e-4: far below that of the rounded rows.
#[inline(always)]
fn approximate_exp2<S: Simd>(simd: S, x: f32x8<S>) -> f32x8<S> {
    // The floor keeps the products clear of subnormal numbers, which are slow.
    let x = x.max(-60.0);
    let rounded = x + ROUNDING_BIAS;
    let fraction = x - (rounded - ROUNDING_BIAS);
    let polynomial = f32x8::splat(simd, 0.055_008_93)
        .mul_add(fraction, 0.242_210_96)
        .mul_add(fraction, 0.693_282_9)
        .mul_add(fraction, 1.0);
    (polynomial.bitcast::<u32x8<S>>() + (rounded.bitcast::<u32x8<S>>() << 23)).bitcast()
}
