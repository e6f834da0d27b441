//! Random programs that were exported for dense tensors, called with random layouts.

use super::source::Source;
use super::subject::Subject;
use crate::harness::{Trial, device_for};

#[test]
fn random_exports() {
    super::for_each_seed(16, |seed| {
        let subject = Subject::draw(&mut Source::random(seed)).map_err(|failure| failure.text)?;
        let Some(Subject { case, .. }) = subject else { return Ok(false) };
        let outcome = Trial::new(&case)?.run_exported(&device_for(&case));
        outcome.map(|_| true).map_err(|text| format!("{:?}{case}\n{text}", case.program))
    });
}
