//! What must hold for the options of every verb.

use mendov::files::{AREAS, cpg::Find};
use mendov::io::{Sink, spell_options};
use mendov::options::{Options, Value};
use mendov::verbs::{Source, cpg};

#[test]
fn every_name_in_a_check_or_a_help_is_an_option() {
    for verb in AREAS.iter().flat_map(|area| area.verbs()) {
        verb.map_fields(|field, fields| {
            let is_option = |name: &str| fields.iter().any(|other| other.name == name);
            let place = format!("{}: {}", verb.example, field.name);
            assert!(field.related().all(is_option), "{place}");
            assert_eq!(fields.iter().filter(|other| other.name == field.name).count(), 1, "{place}");
            let help = spell_options(field.help, |name| is_option(name).then(String::new));
            assert!(
                !field.is_flag || !(help.is_empty() || help.contains('`') || help.contains(" --")),
                "{place}"
            );
        });
    }
}

#[test]
fn a_bad_option_is_named_as_data_and_by_no_flag() {
    let options = cpg::find::Options { min_confidence: Some(2.0), ..Default::default() };
    let mut sinks = cpg::find::Sinks { islands: Sink::collect(), ..Default::default() };
    let typed = cpg::find::run(&Source::letters("ACGT"), None, &options, &mut sinks).unwrap_err();
    let given = Find::with(vec![("min_confidence".into(), Value::Text("high".into()))]).unwrap_err();
    for error in [typed, given] {
        assert_eq!((error.option(), error.is_usage()), (Some("min_confidence"), true));
        assert!(
            error.to_string().ends_with("give a probability from 0 to 1")
                && !error.to_string().contains("--")
        );
    }
}
