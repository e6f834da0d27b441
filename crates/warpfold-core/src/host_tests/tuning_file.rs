//! The tuning file, in each version that was released.

use super::in_place;
use super::tuner::schedules_in_use;
use crate::{Device, Error, Options, TuningFile};

/// Every later release must open these, and they must go on steering their programs.
pub(super) const VERSION_1_SAMPLE: &str = include_str!("version-1.tuning");
pub(super) const VERSION_2_SAMPLE: &str = include_str!("version-2.tuning");

fn schedules_under(file: &TuningFile, shift: f64) -> Vec<String> {
    schedules_in_use(
        &Device::simulator().compile_with(&in_place(shift), &Options::new().tuning(file)).unwrap(),
    )
}

#[test]
fn each_version_opens_however_an_editor_saved_it() {
    for (text, variants) in [(VERSION_1_SAMPLE, 4), (VERSION_2_SAMPLE, 4)] {
        let sample: TuningFile = text.parse().unwrap();
        assert_eq!(sample.variant_count(), variants);
        let mangled =
            format!("\u{feff}\r\n{}", text.to_uppercase().replace('\n', " \r\n\r\n").replace(' ', "\t"));
        for text in [mangled, text.replace('\n', "\r"), sample.to_string()] {
            assert_eq!(text.parse::<TuningFile>().unwrap(), sample);
        }
    }
}

#[test]
fn each_version_steers_its_program_however_that_is_recorded() {
    for (text, expected) in [
        (VERSION_1_SAMPLE, "a1=32x1x1:loop a0=1x1x1:grid early"),
        (VERSION_2_SAMPLE, "a1=16x2x1:loop a0=2x1x1:grid tail"),
    ] {
        let opened: TuningFile = text.parse().unwrap();
        let saved_again = opened.to_string().parse().unwrap();
        // Another shift makes another graph.
        for (file, shift) in [(&opened, 1.0), (&saved_again, 1.0), (&opened, 2.0)] {
            assert_eq!(schedules_under(file, shift), [expected]);
        }
    }
}

#[test]
fn a_version_2_file_that_is_cut_short_anywhere_is_refused() {
    for end in 0..VERSION_2_SAMPLE.trim_end().len() {
        let outcome = VERSION_2_SAMPLE[..end].parse::<TuningFile>();
        assert!(matches!(outcome, Err(Error::TuningFile { .. })), "{:?} opened", &VERSION_2_SAMPLE[..end]);
    }
}

#[test]
fn a_malformed_tuning_file_is_refused_with_its_line() {
    let entry = |rest: &str| format!("warpfold tuning 1\n\nsum 0123456789abcdef {rest}");
    let cases = [
        (String::new(), 1, "expected `warpfold tuning 2`"),
        ("\nwarpfold tuning 3".into(), 2, "this release reads versions 1 and 2"),
        ("warpfold tuning 2\nsum 0123456789abcdef sm_90x132 declared 0 held\nend".into(), 2, "bad schedule"),
        (entry("sm_90x132 declared"), 3, "expected a program"),
        (entry("sm_90x132 declared 0"), 3, "expected a program"),
        (entry("h100 declared 0 held"), 3, "the GPU `h100`"),
        (entry("sm_90x132 declared 99999999999 held"), 3, "`99999999999` is not the number of a launch"),
        (entry("sm_90x132 declared 0 held r=2x2"), 3, "bad schedule"),
        (entry("sm_90x132 declared 0 held\nsum 0123456789abcdef sm_90x132 declared 0 staged"), 4, "launch 0"),
    ];
    for (text, expected_line, expected) in cases {
        let Err(Error::TuningFile { line, reason }) = text.parse::<TuningFile>() else {
            panic!("{text} opened")
        };
        assert!(line == expected_line && reason.starts_with(expected), "{line}: {reason}");
    }
    assert!(matches!(TuningFile::load("no/such.tuning"), Err(Error::File { .. })));
}

#[test]
fn saving_writes_through_links_and_keeps_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (folder, file) = (tempfile::tempdir().unwrap(), VERSION_1_SAMPLE.parse::<TuningFile>().unwrap());
    let [link, real, circle] = ["link", "real", "circle"].map(|name| folder.path().join(name));
    symlink("real", &link).unwrap();
    symlink("circle", &circle).unwrap();

    TuningFile::default().save(&link).unwrap();
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o600)).unwrap();
    file.save(&link).unwrap();
    assert!(link.is_symlink());
    assert_eq!(TuningFile::load(&real).unwrap(), file);
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(matches!(file.save(&circle), Err(Error::File { .. })));
}
