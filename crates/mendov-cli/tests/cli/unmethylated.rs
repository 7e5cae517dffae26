//! `cpg unmethylated`, on counts drawn from known regions and on a real methylome.

use std::fmt::Write;
use std::ops::Range;

use mendov::prob::random::{Stream, stream};
use rand::Rng;

use crate::cpg_validation::{Interval, bases, f1, report, shared_bases};
use crate::sandbox::{Sandbox, column, intervals};

/// Bismark's coverage, with about six reads a site. Each site's level lies evenly in its range.
fn draw(sites: &[usize], levels: impl Fn(usize) -> Range<f64>, rng: &mut Stream) -> String {
    let mut text = String::new();
    for &site in sites {
        let (level, reads) =
            (rng.random_range(levels(site)), (0..60).filter(|_| rng.random_bool(0.1)).count());
        let methylated = (0..reads).filter(|_| rng.random_bool(level)).count();
        let (base, percent) = (site + 1, 100 * methylated / reads.max(1));
        writeln!(text, "chr22\t{base}\t{base}\t{percent}\t{methylated}\t{}", reads - methylated).unwrap();
    }
    text
}

fn sites(count: usize, rng: &mut Stream) -> Vec<usize> {
    let next = |site: &mut usize, _| Some(std::mem::replace(site, *site + rng.random_range(2..150)));
    (0..count).scan(100, next).collect()
}

fn is_in(regions: &[Interval], site: usize) -> bool {
    regions.get(regions.partition_point(|region| region.2 <= site)).is_some_and(|region| region.1 <= site)
}

fn planted(sites: &[usize], rng: &mut Stream) -> Vec<Interval> {
    let region = |own: &[usize]| ("chr22".into(), own[200], own[rng.random_range(210..300)] + 2);
    sites.chunks_exact(600).map(region).collect()
}

#[test]
fn planted_regions_come_back_at_any_usual_levels() {
    for (seed, (low, high)) in
        (0..).zip([(0.0..0.1, 0.7..1.0), (0.05..0.25, 0.85..1.0), (0.0..0.02, 0.45..0.9)])
    {
        let (sandbox, rng) = (Sandbox::new(), &mut stream(seed, 0));
        let sites = sites(60_000, rng);
        let truth = planted(&sites, rng);
        sandbox
            .write("a.cov", draw(&sites, |site| if is_in(&truth, site) { &low } else { &high }.clone(), rng));
        let calls = intervals(&sandbox.ok("mendov cpg unmethylated a.cov --domains d.bed"));
        let shared: usize = calls.iter().map(|call| shared_bases(call, &truth)).sum();
        assert!(f1(&calls, &truth) >= 0.98, "{seed}");
        assert!(shared as f64 >= 0.95 * bases(&truth).max(bases(&calls)), "{seed}");
        assert_eq!(sandbox.read("d.bed"), "");
    }
}

#[test]
fn a_partly_methylated_domain_is_no_island_but_may_hold_one() {
    let (sandbox, rng) = (Sandbox::new(), &mut stream(1, 1));
    let sites = sites(30_000, rng);
    let (truth, domain) = (planted(&sites, rng), sites[9_050]..sites[18_050]);
    let levels = |site| match (is_in(&truth, site), domain.contains(&site)) {
        (true, _) => 0.0..0.06,
        (_, true) => 0.05..0.8,
        _ => 0.7..1.0,
    };
    sandbox.write("a.cov", draw(&sites, levels, rng));
    assert!(f1(&intervals(&sandbox.ok("mendov cpg unmethylated a.cov --domains d.tsv")), &truth) >= 0.97);
    let domains = sandbox.read("d.tsv");
    let (starts, ends) = (column(&domains, "start"), column(&domains, "end"));
    assert!(
        starts.len() == 1
            && (starts[0] - domain.start as f64).abs() + (ends[0] - domain.end as f64).abs() < 5000.0
    );
}

#[test]
fn a_domain_that_has_lost_nearly_all_methylation_is_no_island_either() {
    let (sandbox, rng) = (Sandbox::new(), &mut stream(1, 2));
    let sites = sites(40_000, rng);
    let truth = planted(&sites, rng);
    let (deep, mild) = (sites[3_050]..sites[21_050], sites[27_050]..sites[33_050]);
    let levels = |site| match site {
        _ if is_in(&truth, site) => 0.0..0.03,
        _ if deep.contains(&site) => 0.04..0.22,
        _ if mild.contains(&site) => 0.1..0.8,
        _ => 0.7..1.0,
    };
    sandbox.write("a.cov", draw(&sites, levels, rng));
    let calls = intervals(&sandbox.ok("mendov cpg unmethylated a.cov --domains d.bed"));
    let shared: usize = calls.iter().map(|call| shared_bases(call, &truth)).sum();
    assert!(shared as f64 >= 0.85 * bases(&calls) && shared as f64 >= 0.7 * bases(&truth));
    let domains = intervals(&sandbox.read("d.bed"));
    assert_eq!(domains.len(), 2);
    assert!(bases(&domains) >= 0.95 * (deep.len() + mild.len()) as f64);
}

#[test]
fn a_stretch_as_low_as_an_island_is_told_by_its_length_wherever_it_starts() {
    let (sandbox, rng) = (Sandbox::new(), &mut stream(1, 3));
    let sites = sites(30_000, rng);
    let truth = planted(&sites, rng);
    for start in (1_000_000..1_020_000).step_by(4000) {
        for (length, is_island) in [(80_000, true), (100_000, false)] {
            let stretch = ("chr22".into(), start, start + length);
            let is_low = |site| is_in(&truth, site) || (start..start + length).contains(&site);
            sandbox.write("a.cov", draw(&sites, |site| if is_low(site) { 0.0..0.08 } else { 0.7..1.0 }, rng));
            let called = shared_bases(&stretch, &intervals(&sandbox.ok("mendov cpg unmethylated a.cov")));
            assert_eq!(2 * called > length, is_island, "{stretch:?}");
        }
    }
}

#[test]
fn replicates_equal_their_sum_on_any_number_of_threads() {
    let (sandbox, rng) = (Sandbox::new(), &mut stream(2, 1));
    let sites = sites(50_000, rng);
    let truth = planted(&sites, rng);
    for name in ["a.cov", "b.cov"] {
        sandbox.write(name, draw(&sites, |site| if is_in(&truth, site) { 0.0..0.1 } else { 0.5..1.0 }, rng));
    }
    sandbox.ok("paste a.cov b.cov | awk '{ m = $5 + $11; u = $6 + $12; if (m + u) print $1, $2, $3, 100 * m / (m + u), m, u }' > sum.cov");
    sandbox.ok("mendov cpg unmethylated a.cov b.cov --threads 1 -o a.tsv; mendov cpg unmethylated sum.cov --threads 3 -o b.tsv");
    let table = sandbox.read("a.tsv");
    assert_eq!(table, sandbox.read("b.tsv"));
    assert!(column(&table, "depth").iter().all(|depth| (8.0..16.0).contains(depth)));
    assert!(column(&table, "methylation").iter().all(|&level| level < 0.2) && table.lines().count() > 75);
}

#[test]
fn genomes_without_islands_say_so() {
    let (sandbox, rng) = (Sandbox::new(), &mut stream(3, 1));
    let sites = sites(20_000, rng);
    sandbox.write("high.cov", draw(&sites, |_| 0.6..1.0, rng));
    sandbox.write("low.cov", draw(&sites, |_| 0.0..0.02, rng));
    sandbox.write("one.cov", "chr1\t11\t11\t75\t3\t1\n");
    assert_eq!(sandbox.ok("mendov cpg unmethylated high.cov; mendov cpg unmethylated one.cov"), "");
    assert!(sandbox.both("mendov cpg unmethylated low.cov").1.contains("may not be islands"));
    sandbox.fails("mendov cpg unmethylated one.cov ./one.cov", 2, "twice");
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn imr90_validation() {
    let sandbox = Sandbox::new();
    let [first, second] = ["half1", "half2"].map(|half| {
        sandbox.link("a.counts.gz", &format!("cpg/methylome/imr90_chr22.{half}.counts.gz"));
        intervals(&sandbox.ok("mendov cpg unmethylated a.counts.gz"))
    });
    let shared = first.iter().map(|call| shared_bases(call, &second)).sum::<usize>() as f64;
    report("regions in one half", first.len() as f64, 140.0..=250.0);
    report("Jaccard index of the halves", shared / (bases(&first) + bases(&second) - shared), 0.85..=1.0);
    report("F1 of the halves", f1(&first, &second), 0.93..=1.0);

    sandbox.link("known.bed", "cpg/methylome/imr90_chr22.hmr.bed");
    let known = intervals(&sandbox.read("known.bed"));
    let sites: Vec<usize> =
        sandbox.ok("gzip -dc a.counts.gz | cut -f2").lines().map(|site| site.parse().unwrap()).collect();
    sandbox.write(
        "drawn.cov",
        draw(&sites, |site| if is_in(&known, site) { 0.0..0.15 } else { 0.6..1.0 }, &mut stream(1, 2)),
    );
    let calls = intervals(&sandbox.ok("mendov cpg unmethylated drawn.cov"));
    let found = known.iter().filter(|region| shared_bases(region, &calls) > 0).count();
    report("known regions found at depth 6", found as f64 / known.len() as f64, 0.98..=1.0);
    report("their F1", f1(&calls, &known), 0.95..=1.0);
}
