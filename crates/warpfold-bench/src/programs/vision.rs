//! Programs from vision models.

use warpfold::{BF16, F16, F32, U8, ops};

use super::{Sheet, silu};
use crate::EPS;

pub(super) fn channels_first_norm(k: &Sheet) {
    let (n, c, h, w) = (k.lead("n", 128, 2), k.axis("c", 96, 12), k.axis("h", 56, 4), k.axis("w", 56, 4));
    let x = k.input("x", BF16, [n, c, h, w]);
    k.output(
        "y",
        BF16,
        [n, c, h, w],
        ops::layer_norm(x, k.input("weight", BF16, [c]), k.input("bias", BF16, [c]), c, EPS),
    );
}

pub(super) fn squeeze_excite_pool(k: &Sheet) {
    let (n, c, h, w) = (k.lead("n", 256, 2), k.axis("c", 672, 5), k.axis("h", 14, 14), k.axis("w", 14, 14));
    k.output("y", F16, [n, c], silu(k.input("x", F16, [n, c, h, w])).mean([h, w]));
}

pub(super) fn dice_loss(k: &Sheet) {
    let (n, c, v) = (k.lead("n", 4, 2), k.axis("c", 4, 4), k.axis("v", 128 * 128 * 128, 100));
    let p = ops::softmax(k.input("x", F32, [n, c, v]), c);
    let hot = k.filled("label", U8, [n, v], k.below(c)).eq(c.index()).cast(F32);
    let dice = (2.0 * (p * hot).sum(v) + 1e-5) / (p.sum(v) + hot.sum(v) + 1e-5);
    k.output("loss", F32, [], 1.0 - dice.mean([n, c]));
}
