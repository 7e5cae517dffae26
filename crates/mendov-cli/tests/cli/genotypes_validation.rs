//! The genotype commands on real cohorts.

use crate::sandbox::{Sandbox, column, data};

fn in_data(script: &str) -> (String, String) {
    Sandbox::new().both(&format!("cd '{}'; {script}", data("popgen").display()))
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn every_record_of_every_writer_is_read() {
    in_data(
        "for f in $(find hts-specs callers -name '*.vcf*'); do
           test $(mendov pop hwe $f | tail -n +2 | wc -l) = $(gzip -dcf $f | grep -c '^[^#]')
         done",
    );
    assert!(in_data("mendov pop hwe 1kg/EUR_test.bed").0 == in_data("mendov pop hwe 1kg/EUR_test.vcf.gz").0);
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn pooled_populations_fail_and_single_ones_do_not() {
    let command = "mendov pop hwe 1kg/chr1_11697036-11836540_2504.vcf.gz";
    let pooled = in_data(command).1;
    assert!(pooled.contains("; 146 with p below") && pooled.contains("--by"), "{pooled}");
    let apart = in_data(&format!("{command} --samples 1kg/samples.panel --by pop")).1;
    assert!(apart.contains("; 0 with p below") && !apart.contains("--by"), "{apart}");
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn hla_haplotypes_beat_the_best_of_haplo_em() {
    for seed in 1..6 {
        let command = format!(
            "mendov pop haplotypes counts/hla_demo.tsv --loci DQB,DRB,B --seed {seed} --fit - -o /dev/null"
        );
        assert!(column(&in_data(&command).0, "log_likelihood")[0] > -1846.78);
    }
}
