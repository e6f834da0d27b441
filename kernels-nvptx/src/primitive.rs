//! The PTX instructions that stable `no_std` Rust cannot name. The LLVM emitter defines them.

// SAFETY: the emitter defines each symbol, with this signature, as one instruction that touches no memory.
unsafe extern "C" {
    #[link_name = "warpfold_primitive_ex2_approx"]
    pub safe fn ex2_approx(x: f32) -> f32;
    #[link_name = "warpfold_primitive_lg2_approx"]
    pub safe fn lg2_approx(x: f32) -> f32;
    #[link_name = "warpfold_primitive_rcp_approx"]
    pub safe fn rcp_approx(x: f32) -> f32;
    #[link_name = "warpfold_primitive_rsqrt_approx"]
    pub safe fn rsqrt_approx(x: f32) -> f32;
    #[link_name = "warpfold_primitive_sqrt_approx"]
    pub safe fn sqrt_approx(x: f32) -> f32;
    #[link_name = "warpfold_primitive_fma_f32"]
    pub safe fn fma_f32(a: f32, b: f32, c: f32) -> f32;
    #[link_name = "warpfold_primitive_fma_f64"]
    pub safe fn fma_f64(a: f64, b: f64, c: f64) -> f64;
    #[link_name = "warpfold_primitive_sqrt_f32"]
    pub safe fn sqrt_f32(x: f32) -> f32;
    #[link_name = "warpfold_primitive_sqrt_f64"]
    pub safe fn sqrt_f64(x: f64) -> f64;
    // With shifts and masks in their place, the assembler works in 64 bits.
    #[link_name = "warpfold_primitive_low_half"]
    pub safe fn low_half(x: f64) -> u32;
    #[link_name = "warpfold_primitive_high_half"]
    pub safe fn high_half(x: f64) -> u32;
    #[link_name = "warpfold_primitive_of_halves"]
    pub safe fn of_halves(low: u32, high: u32) -> f64;
    #[link_name = "warpfold_primitive_saturate"]
    pub safe fn saturate(x: f32) -> f32;
    #[link_name = "warpfold_primitive_rint_f32"]
    pub safe fn rint_f32(x: f32) -> f32;
    #[link_name = "warpfold_primitive_rint_f64"]
    pub safe fn rint_f64(x: f64) -> f64;
}
