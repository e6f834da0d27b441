//! Random programs over lists of random sizes and alignments.

use warpfold::{BF16, F32, F64, I8, Monoid, Program, Random, ops};

use super::source::Source;
use crate::lists::{Member, check_lists};

#[test]
fn random_lists() {
    super::for_each_seed(10, |seed| {
        let source = &mut Source::random(seed);
        let (dtype, count) = (source.pick(&[F32, BF16, F64, I8]), source.pick(&[3, 1, 6, 0]));
        let mut member = || Member {
            size: source.pick(&[5, 0, 1, 16, 130, 2047, 2048, 2051, 4200]),
            offset: source.pick(&[0, 0, 1, 2, 4]),
        };
        let members: Vec<Member> = (0..count).map(|_| member()).collect();
        let program = Program::build("lists", |k| {
            let (elements, tensors) = (k.axis("elements"), k.axis("tensors"));
            let (own, z) = (elements.listed(tensors), k.inout("z", dtype, [elements]));
            let x = k.input("x", dtype, [elements]).cast(F32);
            let mut y = x + z.read();
            for number in 0..1 + source.below(2) {
                let (axis, kept) = source.pick(&[(elements, vec![]), (own, vec![tensors])]);
                let last_positive = Monoid::new([0.0], |[a], [b]| [b.gt(0).select(b, a)]);
                let total = match source.below(7) {
                    0 => y.sum(axis),
                    1 => y.abs_max(axis),
                    2 => y.l2_norm(axis),
                    3 => (y + 0.5).var(axis, 0),
                    4 => last_positive.reduce([y.maximum(0)], axis)[0],
                    5 => (y * (axis.index() % 3)).sum(axis) + axis.length(),
                    _ => {
                        let weight = k.scalar(format!("weight {number}"), F32);
                        k.gradient((x + weight).square().sum(axis), 1.0, [weight])[0]
                    }
                };
                k.output(format!("total {number}"), F64, kept, total);
                y = source.pick(&[x - total, x, ops::dropout(x, 0.5, elements, Random::new(1, 0))]);
            }
            z.write(y.cast(dtype));
        });
        let program = program.unwrap();
        check_lists(&program, &members, 2, seed)
            .map_err(|text| format!("{program:?}{members:?}\n{text}"))
            .map(|()| true)
    });
}
