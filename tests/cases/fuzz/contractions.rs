//! Random sums of products of two tensors, each with an axis of its own, under schedules that use the tensor cores or copy both.

use rand::SeedableRng;
use rand::rngs::SmallRng;
use warpfold::{BF16, F16, F32, I32, internals, ops};

use super::source::Source;
use crate::harness::{Case, Data, Trial, device_for, schedules};

const DRAWS: usize = 200;

fn draw(source: &mut Source) -> Case {
    let (dtype, depth) = (source.pick(&[BF16, F16]), source.pick(&[32, 36, 64, 72, 128, 200, 520]));
    let lengths = [
        1 + source.below(3),
        1 + source.below(70),
        2 + source.below(if depth > 100 { 30 } else { 18 }),
        depth,
    ];
    let (is_exact, ending, shares_batch) = (!source.one_in(3), source.below(5), source.one_in(2));
    let case = Case::declared(lengths, is_exact, |k, [batch, rows, columns, d]| {
        let a = k.input("a", dtype, &[batch, columns, d][usize::from(!shares_batch)..]);
        let products = k.input("x", dtype, [batch, rows, d]) * a;
        match ending {
            0 => k.output("y", F32, [batch, rows, columns], products.sum(d)),
            1 => k.output("y", F32, [batch, columns, rows], products.mean(d)),
            2 => k.output("y", I32, [batch, rows], products.sum(d).argmax(columns)),
            3 => k.output("y", F32, [batch, columns], products.sum(d).max(rows)),
            _ => {
                let mixed = ops::softmax(products.sum(d) * 0.01, rows) * k.input("v", dtype, [batch, rows]);
                k.output("y", F32, [batch, columns], mixed.sum(rows));
            }
        }
    });
    let tiny = if dtype == F16 { 1e-4 } else { 2e-38 };
    let [x, a] = [(); 2].map(|()| {
        source.pick(&[
            Data::Whole,
            Data::Between(-2.0, 3.0),
            Data::Between(0.0, 1.0),
            Data::Between(-tiny, tiny),
            Data::Special(2),
            Data::Bits,
        ])
    });
    case.data("x", x).data("a", a)
}

#[test]
fn random_contractions() {
    super::for_each_seed(28, |seed| {
        let (case, rng) = (draw(&mut Source::random(seed)), &mut SmallRng::seed_from_u64(seed));
        let (trial, device) = (Trial::new(&case)?, device_for(&case));
        let (kernel, key) = trial.variant(&device)?;
        let (compiler, word) = (internals::compiler(&kernel), if seed % 4 == 0 { "partners" } else { "mma" });
        for _ in 0..DRAWS {
            if let Some(schedule) =
                schedules::any(compiler, &key, &[], rng)?.filter(|it| schedules::is(it, word))
            {
                let outcome = trial.run(&device, &[Some(schedule)]);
                return outcome
                    .map(|_| true)
                    .map_err(|text| format!("{:?}{case}\nunder {schedule}: {text}", case.program));
            }
        }
        Ok(false)
    });
}
