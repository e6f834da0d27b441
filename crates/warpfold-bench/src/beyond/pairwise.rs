//! Pairwise problems, which arithmetic binds.

use warpfold::F64;

use crate::Fill;
use crate::programs::Sheet;

pub fn gaussian_sum(k: &Sheet, sizes: &[usize]) {
    let (targets, sources) = (k.lead("targets", sizes[0], 0), k.lead("sources", sizes[1], 0));
    let space = k.axis("space", sizes[2], 0);
    let [x, y] = [("x", targets), ("y", sources)]
        .map(|(name, points)| k.filled(name, F64, [points, space], Fill::Between(-1.0, 1.0)));
    let nearness = ((x - y).square().sum(space) * -k.filled("gamma", F64, [], Fill::Between(1.0, 3.0))).exp();
    k.output("sum", F64, [targets], (nearness * k.input("weight", F64, [sources])).sum(sources));
}
