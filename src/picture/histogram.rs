//! A histogram of grey levels.

pub(super) struct Histogram([usize; 256]);

impl Histogram {
    pub(super) fn new(levels: impl Iterator<Item = u8>) -> Self {
        let mut counts = [0; 256];
        levels.for_each(|level| counts[usize::from(level)] += 1);
        Self(counts)
    }

    pub(super) fn count(&self) -> usize {
        self.0.iter().sum()
    }

    pub(super) fn range(&self) -> u8 {
        self.compute_quantile(1.0) - self.compute_quantile(0.0)
    }

    /// The lowest level that `fraction` of the values do not exceed.
    pub(super) fn compute_quantile(&self, fraction: f64) -> u8 {
        let rank = ((self.count() as f64 * fraction).ceil() as usize).max(1);
        let mut cumulative_count = 0;
        let reaches_rank = |&level: &u8| {
            cumulative_count += self.0[usize::from(level)];
            cumulative_count >= rank
        };
        (0..=u8::MAX).find(reaches_rank).unwrap_or(0)
    }
}
