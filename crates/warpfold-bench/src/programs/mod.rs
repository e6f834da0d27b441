//! Whole programs from real work, written as their users would write them.

mod language;
mod pointwise;
mod science;
mod sheet;
mod vision;

use warpfold::Val;

use self::language::*;
use self::pointwise::*;
use self::science::*;
pub(crate) use self::sheet::Sheet;
use self::vision::*;

pub(crate) type Definition = fn(&Sheet);

/// Each by its name.
pub(crate) const ALL: &[(&str, Definition)] = &[
    ("gated_rms_norm", |k| gated_rms_norm_of(k, 8192)),
    ("qk_norm_rope", qk_norm_rope),
    ("softcap_masked_softmax", softcap_masked_softmax),
    ("swiglu_group_quant", swiglu_group_quant),
    ("kl_loss_grad", kl_loss_grad),
    ("z_loss", z_loss),
    ("entropy", entropy),
    ("moe_combine", |k| moe_combine_of(k, 4096)),
    ("moe_unpermute", moe_unpermute),
    ("attention_merge", |k| attention_merge_of(k, 1024, 8)),
    ("decode_attention", decode_attention),
    ("gemv", gemv),
    ("gemv_int4", gemv_int4),
    ("lora_down", lora_down),
    ("adaln", adaln),
    ("adaln_backward", adaln_backward),
    ("weight_norm", weight_norm),
    ("channels_first_norm", channels_first_norm),
    ("squeeze_excite_pool", squeeze_excite_pool),
    ("dice_loss", dice_loss),
    ("vq_nearest", vq_nearest),
    ("n_body", n_body),
    ("sinkhorn_step", sinkhorn_step),
    ("moments_rows", moments_rows),
    ("column_correlation", column_correlation),
    ("matmul_3x3", matmul_3x3),
    ("permuted_sum_5d", permuted_sum_5d),
    ("cg_update_f64", cg_update_f64),
    ("adamw", adamw),
    ("transpose", transpose),
    ("image_to_chw", image_to_chw),
    ("gated_rms_norm_small", |k| gated_rms_norm_of(k, 16)),
    ("moe_combine_small", |k| moe_combine_of(k, 32)),
    ("attention_merge_small", |k| attention_merge_of(k, 4, 32)),
    ("gaussian_sum_f64", gaussian_sum_f64),
];

fn silu(x: Val) -> Val {
    x * x.sigmoid()
}
