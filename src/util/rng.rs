//! NumPy's legacy generator: the only source of randomness.

use rand_mt::Mt;

/// The seed of the classic experiment.
pub(crate) const DEFAULT_SEED: u32 = 23323;

/// The stream of `numpy.random.RandomState(seed)`.
pub(crate) struct Rng(Mt);

impl Rng {
    pub(crate) fn new(seed: u32) -> Self {
        Self(Mt::new(seed))
    }

    /// `randint(0, end)`, for `end` from 1 to 2³².
    pub(crate) fn next_index(&mut self, end: usize) -> usize {
        let largest = (end - 1) as u32;
        // NumPy draws nothing when there is only one answer.
        if largest == 0 {
            return 0;
        }
        let mask = u32::MAX >> largest.leading_zeros();
        loop {
            let value = self.0.next_u32() & mask;
            if value <= largest {
                return value as usize;
            }
        }
    }

    /// `shuffle(items)`.
    pub(crate) fn shuffle_slice<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.next_index(last + 1));
        }
    }

    /// `uniform(-radius, radius)`.
    pub(crate) fn next_symmetric(&mut self, radius: f64) -> f64 {
        let (high, low) = (self.0.next_u32() >> 5, self.0.next_u32() >> 6);
        let unit = (f64::from(high) * 2f64.powi(26) + f64::from(low)) / 2f64.powi(53);
        2.0 * radius * unit - radius
    }
}
