//! Rough divisions of the positions, for a fit to start from.

use mendov_prob::random::{Stream, cumulative, draw};
use rand::Rng;

use crate::family::kernels;
use crate::{Numbers, Track};

/// A point for each position, with each coordinate's mean at zero and its variance at one.
pub(super) struct Points {
    width: usize,
    values: Vec<f64>,
}

impl Points {
    pub fn of(tracks: &[Track], numbers: &Numbers<'_>) -> Self {
        let kernels = kernels(tracks.iter().map(|track| track.family));
        let mut values = Vec::new();
        for row in numbers.all_rows() {
            kernels
                .iter()
                .for_each(|(kernel, place)| kernel.features(&row[place.columns.clone()], &mut values));
        }
        Self { width: values.len() / numbers.all_rows().len(), values }.standardised()
    }

    /// A missing coordinate becomes the mean.
    fn standardised(mut self) -> Self {
        for column in 0..self.width {
            let (mean, variance) =
                crate::family::moments(self.values[column..].iter().step_by(self.width).copied())
                    .unwrap_or_default();
            for value in self.values[column..].iter_mut().step_by(self.width) {
                *value =
                    Some((*value - mean) / variance.sqrt()).filter(|value| value.is_finite()).unwrap_or(0.0);
            }
        }
        self
    }

    fn point(&self, position: usize) -> &[f64] {
        &self.values[position * self.width..][..self.width]
    }

    /// The same positions seen in one of the ways in which states may differ: in level or in spread,
    /// at once or over a neighbourhood, and more in some tracks than in others.
    pub fn random_view(&self, rng: &mut Stream) -> Self {
        let (shows_spread, reach) = (rng.random_bool(0.25), [0, 0, 0, 1, 4, 16][rng.random_range(0..6)]);
        let values = self.values.iter().map(|&value| if shows_spread { value.abs().sqrt() } else { value });
        let mut sums: Vec<f64> = std::iter::repeat_n(0.0, self.width).chain(values).collect();
        (self.width..sums.len()).for_each(|index| sums[index] += sums[index - self.width]);
        let count = self.values.len() / self.width;
        let mean = |index: usize| {
            let (position, column) = (index / self.width, index % self.width);
            let (start, end) = (position.saturating_sub(reach), count.min(position + reach + 1));
            (sums[end * self.width + column] - sums[start * self.width + column]) / (end - start) as f64
        };
        let mut view =
            Self { width: self.width, values: (0..self.values.len()).map(mean).collect() }.standardised();
        let weights: Vec<f64> = (0..self.width).map(|_| rng.random_range(0.2..1.0)).collect();
        view.values.iter_mut().zip(weights.iter().cycle()).for_each(|(value, weight)| *value *= weight);
        view
    }

    /// The cluster of each of `positions`, after some `rounds` of k-means. There must be some.
    pub fn cluster(&self, positions: &[usize], count: usize, rounds: usize, rng: &mut Stream) -> Vec<usize> {
        const MOST: usize = 4000;
        let sample: Vec<&[f64]> = positions
            .iter()
            .step_by(positions.len() / MOST + 1)
            .map(|&position| self.point(position))
            .collect();
        // Far points are likelier seeds, as in k-means++, but not so much that outliers take them all.
        let (mut centres, mut distances) = (Vec::<Vec<f64>>::new(), vec![f64::from(f32::MAX); sample.len()]);
        while centres.len() < count {
            let centre =
                sample[draw(&cumulative(distances.iter().map(|distance| distance.sqrt() + 1e-9)), rng)];
            distances
                .iter_mut()
                .zip(&sample)
                .for_each(|(least, point)| *least = least.min(squared_distance(point, centre)));
            centres.push(centre.to_vec());
        }
        for _ in 0..rounds {
            let mut sums = vec![(0.0, vec![0.0; self.width]); count];
            for point in &sample {
                let (members, sum) = &mut sums[nearest(&centres, point)];
                *members += 1.0;
                crate::counts::add_counts(sum, point);
            }
            for (centre, (members, sum)) in centres.iter_mut().zip(sums).filter(|(_, sum)| sum.0 > 0.0) {
                *centre = sum.iter().map(|sum| sum / members).collect();
            }
        }
        positions.iter().map(|&position| nearest(&centres, self.point(position))).collect()
    }
}

fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// Distances that differ only by rounding tie, so that the data's units make no difference.
fn nearest(centres: &[Vec<f64>], point: &[f64]) -> usize {
    let (mut best, mut least) = (0, f64::INFINITY);
    for (index, distance) in centres.iter().map(|centre| squared_distance(centre, point)).enumerate() {
        if distance < least - 1e-9 {
            (best, least) = (index, distance);
        }
    }
    best
}
