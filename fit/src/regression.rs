//! Conditional logistic regression with an L2 penalty, by Newton's method. A binary decision is modelled as a choice
//! between its signals and a row of zeros.

const STEPS_MAX: usize = 30;
const TOLERANCE: f64 = 1e-7;
/// Newton steps are capped at this length, in the Hessian's norm, since they overshoot far from the optimum.
const STEP_LENGTH_MAX: f64 = 0.7;

/// One choice among rows of signals.
pub struct Choice {
    pub rows: Vec<Vec<f32>>,
    pub is_right: Vec<bool>,
    /// Any right row will do. Otherwise all of them should be likely.
    pub takes_any: bool,
    pub weight: f64,
}

struct Derivatives {
    gradient: Vec<f64>,
    hessian: Vec<Vec<f64>>,
}

/// `penalty` applies to each weight times its signal's spread, so that it does not depend on the signal's unit.
pub fn fit(choices: &[&Choice], width: usize, penalty: f64) -> Vec<f32> {
    let mut weights = vec![0.0; width];
    let total: f64 = choices.iter().map(|it| it.weight).sum();
    let mut penalties = Vec::new();
    for _ in 0..STEPS_MAX {
        let mut derivatives = Derivatives { gradient: vec![0.0; width], hessian: vec![vec![0.0; width]; width] };
        choices.iter().for_each(|choice| derivatives.add(choice, &weights, choice.weight / total));
        if penalties.is_empty() {
            // With no weights yet, the diagonal is each signal's variance within a choice.
            penalties = diagonal(&mut derivatives.hessian).map(|variance| 2.0 * penalty * (*variance + 1e-3)).collect();
        }
        diagonal(&mut derivatives.hessian).zip(&penalties).for_each(|(curvature, penalty)| *curvature += penalty);
        derivatives
            .gradient
            .iter_mut()
            .zip(penalties.iter().zip(&weights))
            .for_each(|(it, (penalty, weight))| *it += penalty * weight);
        let step = solve(derivatives.hessian, derivatives.gradient.clone());
        let gain = dot(&step, &derivatives.gradient);
        add_scaled(&mut weights, &step, -(STEP_LENGTH_MAX / gain.max(TOLERANCE).sqrt()).min(1.0));
        if gain < TOLERANCE {
            break;
        }
    }
    weights.into_iter().map(|weight| weight as f32).collect()
}

impl Derivatives {
    fn add(&mut self, choice: &Choice, weights: &[f64], share: f64) {
        let rows: Vec<Vec<f64>> = choice.rows.iter().map(|row| row.iter().map(|it| f64::from(*it)).collect()).collect();
        let scores: Vec<_> = rows.iter().map(|row| dot(row, weights)).collect();
        let best = scores.iter().copied().fold(f64::MIN, f64::max);
        let chances = normalised(scores.iter().map(|score| (score - best).exp()).collect());
        let wanted =
            |(is_right, chance): (&bool, &f64)| f64::from(*is_right) * if choice.takes_any { *chance } else { 1.0 };
        let targets = normalised(choice.is_right.iter().zip(&chances).map(wanted).collect());
        let mut mean = vec![0.0; weights.len()];
        rows.iter().zip(&chances).for_each(|(row, chance)| add_scaled(&mut mean, row, *chance));
        for ((mut row, chance), target) in rows.into_iter().zip(chances).zip(targets) {
            add_scaled(&mut self.gradient, &row, share * (chance - target));
            // An unlikely row adds next to no curvature, and most rows are unlikely.
            if chance > 1e-3 {
                add_scaled(&mut row, &mean, -1.0);
                self.hessian
                    .iter_mut()
                    .zip(&row)
                    .for_each(|(line, value)| add_scaled(line, &row, share * chance * value));
            }
        }
    }
}

fn normalised(mut values: Vec<f64>) -> Vec<f64> {
    let total = values.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    values.iter_mut().for_each(|value| *value /= total);
    values
}

fn diagonal(matrix: &mut [Vec<f64>]) -> impl Iterator<Item = &mut f64> {
    matrix.iter_mut().enumerate().filter_map(|(place, row)| row.get_mut(place))
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add_scaled(sum: &mut [f64], values: &[f64], factor: f64) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

/// By conjugate gradients. The matrix is symmetric and positive definite.
fn solve(matrix: Vec<Vec<f64>>, mut residual: Vec<f64>) -> Vec<f64> {
    let mut solution = vec![0.0; residual.len()];
    let mut direction = residual.clone();
    for _ in 0..20 * residual.len() {
        let before = dot(&residual, &residual);
        if before < 1e-24 {
            break;
        }
        let image: Vec<_> = matrix.iter().map(|row| dot(row, &direction)).collect();
        let length = before / dot(&direction, &image);
        add_scaled(&mut solution, &direction, length);
        add_scaled(&mut residual, &image, -length);
        let kept = dot(&residual, &residual) / before;
        direction.iter_mut().zip(&residual).for_each(|(it, residual)| *it = residual + kept * *it);
    }
    solution
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signal_that_wins_three_times_in_four_gets_the_log_of_three() {
        let choice = |wins: bool, weight| Choice {
            rows: vec![vec![1.0, 5.0], vec![0.0, 5.0]],
            is_right: vec![wins, !wins],
            takes_any: false,
            weight,
        };
        let weights = fit(&[&choice(true, 3.0), &choice(false, 1.0)], 2, 1e-6);
        assert!((weights[0] - 3_f32.ln()).abs() < 1e-3 && weights[1].abs() < 1e-3, "{weights:?}");
    }
}
