//! Every sampler against exact enumeration.

use mendov_mcmc::ising::{Ising, Lattice, Start};
use mendov_mcmc::proposal::{General, Independence, Proposal, RandomWalk, SingleComponent, Symmetric};
use mendov_mcmc::{
    Annealing, Chains, Cooling, Draws, Enough, Error, Field, Gibbs, Metropolis, Rng, Sampler, Stream,
    Summary, Visiting,
};
use mendov_prob::random::{cumulative, draw, stream};

const WEIGHTS: [f64; 5] = [1.0, 4.0, 0.0, 2.0, 3.0];
const SKEWED: [f64; 5] = [0.4, 0.1, 0.1, 0.15, 0.25];

fn long() -> Chains {
    Chains { draws: 10_000, ..Chains::default() }
}

fn target(x: &i64) -> f64 {
    WEIGHTS.get(*x as usize).map_or(f64::NEG_INFINITY, |weight| weight.ln())
}

fn skewed(rng: &mut Stream) -> i64 {
    draw(&cumulative(SKEWED), rng) as i64
}

/// Steps round a ring by a skewed distance.
fn lopsided() -> impl Proposal<i64> + Copy + Sync + Send {
    let step = |x: &mut i64, rng: &mut Stream| *x = (*x + skewed(rng)) % 5;
    General(step, |x: &i64, y: &i64| SKEWED[(y - x).rem_euclid(5) as usize].ln())
}

#[track_caller]
fn assert_near(found: &Summary, exact: f64) {
    let is_near = found.mean == exact || (found.mean - exact).abs() < 4.0 * found.mcse_mean;
    assert!(is_near, "{found:?} is not {exact}");
}

#[track_caller]
fn assert_shares(draws: &Draws, weights: &[f64]) {
    assert_eq!(draws.quantities(), weights.len());
    let total: f64 = weights.iter().sum();
    draws.summaries().iter().zip(weights).for_each(|(found, weight)| assert_near(found, weight / total));
}

fn indicators(state: usize, count: usize) -> Vec<f64> {
    (0..count).map(|other| f64::from(other == state)).collect()
}

/// The exact transition matrix is in detailed balance, and a run has the target's shares.
fn check(proposal: impl Proposal<i64> + Copy + Sync + Send, q: impl Fn(i64, i64) -> f64) {
    let flow = |x: i64, y: i64| {
        WEIGHTS[x as usize] * q(x, y) * Metropolis::new(target, proposal, x).unwrap().acceptance(&y).unwrap()
    };
    for x in [0, 1, 3, 4] {
        assert_eq!(flow(x, 2), 0.0);
        [0, 1, 3, 4].into_iter().for_each(|y| assert!((flow(x, y) - flow(y, x)).abs() < 1e-14));
    }
    let run = long().run(|_, _| Metropolis::new(target, proposal, 0), |&x| indicators(x as usize, 5));
    assert_shares(&run.unwrap().draws, &WEIGHTS);
}

#[test]
fn each_proposal_keeps_the_target() {
    check(lopsided(), |x, y| SKEWED[(y - x).rem_euclid(5) as usize]);
    check(Symmetric(|x: &mut i64, rng: &mut Stream| *x = rng.random_range(0..5)), |_, _| 0.2);
    check(RandomWalk(2), |x, y| 0.2 * f64::from((x - y).abs() <= 2));
    check(Independence(skewed, |y: &i64| SKEWED[*y as usize].ln()), |_, y| SKEWED[y as usize]);
}

#[test]
fn single_components_carry_the_inner_correction() {
    let joint = |x: &[i64; 2]| target(&x[0]) + target(&x[1]) + f64::from(x[0] == x[1]);
    let start = |_, _: &mut _| Metropolis::new(joint, SingleComponent(lopsided()), [0, 0]);
    let run = long().run(start, |x| indicators((5 * x[0] + x[1]) as usize, 25)).unwrap();
    assert_shares(&run.draws, &(0..25).map(|i| joint(&[i / 5, i % 5]).exp()).collect::<Vec<_>>());
}

#[test]
fn gibbs_keeps_a_field_with_triples_and_forbidden_values() {
    let mut field = Field::new(vec![2, 3, 2, 2]).unwrap();
    field.add_clique(&[2, 0, 1], |x| 0.4 * (x[0] + 2 * x[1]) as f64 - 0.5 * (x[2] * x[0]) as f64).unwrap();
    field.add_clique(&[1, 3], |x| if x == [2, 1] { f64::INFINITY } else { 0.3 * x[1] as f64 }).unwrap();
    let weight = |i: usize| {
        let x = [i % 2, i / 2 % 3, i / 6 % 2, i / 12].map(|value| value as f64);
        f64::from(x[1] + x[3] < 3.0) * (-0.4 * (x[2] + 2.0 * x[0]) + 0.5 * x[1] * x[2] - 0.3 * x[3]).exp()
    };
    for visiting in [Visiting::Systematic, Visiting::Random] {
        for blocks in [vec![vec![0], vec![1], vec![2], vec![3]], vec![vec![3, 1], vec![0, 1, 2]]] {
            let start = |_, _: &mut _| Gibbs::with_blocks(&field, blocks.clone(), visiting, vec![0; 4]);
            let run = long().run(start, |x| indicators(x[0] + 2 * x[1] + 6 * x[2] + 12 * x[3], 24)).unwrap();
            assert_shares(&run.draws, &(0..24).map(weight).collect::<Vec<_>>());
        }
    }
    assert_eq!(Gibbs::new(&field, Visiting::Random, vec![0, 2, 0, 1]).unwrap_err(), Error::ImpossibleStart);
    assert!(Gibbs::with_blocks(&field, [vec![0, 1, 2]], Visiting::Random, vec![0; 4]).is_err());
    assert!(field.add_clique(&[0], |_| f64::NAN).is_err() && field.add_clique(&[4], |_| 0.0).is_err());
}

/// The exact means of e, |m| and m, and the specific heat.
fn enumerate(model: &Ising) -> [f64; 4] {
    let (field, n, mut sums) = (model.to_field().unwrap(), model.size * model.size, [0.0; 5]);
    for bits in 0..1_usize << n {
        let reduced = field.energy(&(0..n).map(|site| bits >> site & 1).collect::<Vec<_>>());
        let (e, m) =
            (reduced * model.temperature / n as f64, 2.0 * f64::from(bits.count_ones()) / n as f64 - 1.0);
        sums.iter_mut().zip([1.0, e, m.abs(), m, e * e]).for_each(|(sum, x)| *sum += x * (-reduced).exp());
    }
    let [_, e, abs, m, square] = sums.map(|sum| sum / sums[0]);
    [e, abs, m, n as f64 * (square - e * e) / model.temperature.powi(2)]
}

#[test]
fn enumeration_gives_the_known_ising_values() {
    for (temperature, energy, magnetisation) in
        [(2.0, -1.75538029, 0.91894327), (3.0, -1.01706963, 0.60129133)]
    {
        let [e, abs, ..] = enumerate(&Ising::new(4, temperature));
        assert!((e - energy).abs() < 1e-8 && (abs - magnetisation).abs() < 1e-8);
    }
}

#[test]
fn the_lattice_matches_enumeration() {
    for (size, torus) in [2, 3, 4].into_iter().flat_map(|size| [(size, true), (size, false)]) {
        for (temperature, coupling, field) in [(3.0, 1.0, 0.0), (2.0, 0.8, -0.3), (2.5, -1.0, 0.7)] {
            let model = Ising { size, temperature, coupling, field, torus };
            let found = model.estimate(&model.sample(&long(), Start::Random).unwrap().draws).unwrap();
            let found = [found.energy, found.abs_magnetization, found.magnetization, found.specific_heat];
            found.iter().zip(enumerate(&model)).for_each(|(found, exact)| assert_near(found, exact));
        }
    }
}

#[test]
fn large_lattices_measure_what_their_spins_are() {
    for (size, torus, temperature) in [(31, true, 2.5), (70, false, 2.5), (101, true, 0.1), (128, true, 3.0)]
    {
        let (model, rng) = (Ising { torus, field: 0.25, ..Ising::new(size, temperature) }, &mut stream(1, 0));
        let mut lattice = Lattice::new(model, Start::Ordered, 0, rng).unwrap();
        (0..5).for_each(|_| lattice.step(rng).unwrap());
        let spins: Vec<usize> = (0..size * size).map(|i| lattice.is_up(i / size, i % size).into()).collect();
        let energy = model.to_field().unwrap().energy(&spins) * temperature / spins.len() as f64;
        assert!((lattice.observe()[0] - energy).abs() < 1e-9);
    }
}

#[test]
fn a_large_torus_has_onsagers_energy() {
    for (size, temperature, exact) in [(64, 2.0, -1.745_564_6), (65, 3.0, -0.817_309_6)] {
        let run = Ising::new(size, temperature).sample(&long(), Start::Ordered).unwrap();
        assert_near(&run.draws.summaries()[0], exact);
    }
}

#[test]
fn every_cooling_climbs_out_of_local_minima() {
    let rugged = |x: &i64| (*x as f64 / 10.0).powi(2) + 2.0 * (*x as f64 * 1.3).sin();
    let least = (-100..100).min_by(|a, b| rugged(a).total_cmp(&rugged(b))).unwrap();
    for cooling in
        [Cooling::Logarithmic(10.0), Cooling::Inverse(5e3), Cooling::Geometric { first: 9.0, last: 0.1 }]
    {
        let annealing = Annealing { cooling, steps: 20_000, goal: None };
        assert_eq!(annealing.minimise(rugged, RandomWalk(1), 60, &mut stream(1, 0)).unwrap().state, least);
    }
    let first = |cooling: Cooling| cooling.temperatures(3).collect::<Vec<_>>();
    assert_eq!(first(Cooling::Inverse(6.0)), [6.0, 3.0, 2.0]);
    assert_eq!(first(Cooling::Geometric { first: 4.0, last: 1.0 }), [4.0, 2.0, 1.0]);
    assert_eq!(first(Cooling::Logarithmic(1.0))[1], 1.0 / 3_f64.ln());
}

fn normal(chains: Chains) -> mendov_mcmc::Run<impl Sampler> {
    chains.run(|_, _| Metropolis::new(|x: &f64| -0.5 * x * x, RandomWalk(1.0), 5.0), |&x| [x, 7.0]).unwrap()
}

#[test]
fn burn_in_and_thinning_pick_from_one_path_on_any_threads() {
    let whole = normal(Chains { burn_in: 0, draws: 40, ..Chains::default() }).draws;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    let part = pool.install(|| normal(Chains { burn_in: 10, draws: 10, thin: 3, ..Chains::default() }).draws);
    assert!((0..4).all(|chain| part.trace(chain, 0).eq(whole.trace(chain, 0).skip(12).step_by(3))));
    assert!(!whole.trace(0, 0).eq(whole.trace(1, 0)));
}

#[test]
fn chains_stop_once_they_suffice() {
    let enough = Enough { rhat: 1.01, ess: 2000.0 };
    let run = normal(Chains { draws: 1_000_000, until: Some(enough), ..Chains::default() });
    assert!(run.converged && run.draws.length() < 20_000 && enough.is_met_by(&run.draws.summaries()[0]));
    let short = normal(Chains { draws: 300, until: Some(enough), ..Chains::default() });
    assert!(!short.converged && short.draws.length() == 300);
}

#[test]
fn nan_stops_a_run() {
    let root = |x: &f64| -x.sqrt();
    let error =
        Chains::default().run(|_, _| Metropolis::new(root, RandomWalk(1.0), 1.0), |&x| [x]).err().unwrap();
    assert!(error.to_string().starts_with("the target returned NaN at step"));
    let annealing = Annealing { cooling: Cooling::Inverse(100.0), steps: 1000, goal: None };
    assert!(annealing.minimise(|x| -root(x), RandomWalk(1.0), 1.0, &mut stream(1, 0)).is_err());
    assert_eq!(Metropolis::new(target, RandomWalk(1), 2).err(), Some(Error::ImpossibleStart));
    assert!(matches!(
        Draws::new(2, vec![vec![0.0, 1.0, 2.0, f64::NAN]]),
        Err(Error::Draw { quantity: 1, draw: 1, .. })
    ));
}
