; source 1cf2549288b3f7844e7feeca891a0522636e7c8bf7da40385bfbe2b8799b471b
; Generated from kernels-nvptx by `cargo xtask device-ir`. Do not edit.
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

; Function Attrs: nounwind
define noundef float @warpfold_cos_f32(float noundef %x) unnamed_addr #0 {
start:
  %0 = tail call float @llvm.fabs.f32(float %x)
  %_3.i = fcmp ult float %0, 6.553600e+04
  br i1 %_3.i, label %bb4.i, label %bb1.i

bb4.i:                                            ; preds = %start
  %_16.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %x, float noundef 0x3FD45F3060000000, float noundef 5.000000e-01) #4
  %1 = fadd float %_16.i, 0x4168000000000000
  %_18.i = fadd float %1, 0xC168000000000000
  %quarters.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_18.i, float noundef 2.000000e+00, float noundef -1.000000e+00) #4
  %rest1.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %quarters.i, float noundef 0xBFF921FB60000000, float noundef %x) #4
  %_23.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %quarters.i, float noundef 0x3E6777A5C0000000, float noundef %rest1.i) #4
  %rest2.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %quarters.i, float noundef 0x3CDEE59DA0000000, float noundef %_23.i) #4
  %2 = bitcast float %1 to i32
  br label %bb20.i

bb1.i:                                            ; preds = %start
  %_5.i.i = bitcast float %x to i32
  %_4.i.i = and i32 %_5.i.i, 8388607
  %_3.i.i = or disjoint i32 %_4.i.i, 8388608
  %mantissa.i.i = zext nneg i32 %_3.i.i to i64
  %_8.i5.i = bitcast float %0 to i32
  %_7.i6.i = lshr i32 %_8.i5.i, 23
  %3 = and i32 %_8.i5.i, 536870912
  %.not = icmp eq i32 %3, 0
  %4 = select i1 %.not, i64 4905873532058587637, i64 3809412908309649724, !unpredictable !2
  %5 = select i1 %.not, i64 699970842190, i64 4905873532058587637, !unpredictable !2
  %6 = select i1 %.not, i64 1904706454154824862, i64 2434231878865245679, !unpredictable !2
  %_35.i.i = and i32 %_7.i6.i, 63
  %7 = zext nneg i32 %_35.i.i to i64
  %_36.i.i = shl i64 %4, %7
  %_39.i.i = xor i32 %_35.i.i, 63
  %8 = zext nneg i32 %_39.i.i to i64
  %_37.i.i = lshr i64 %6, %8
  %_16.i.i = or i64 %_37.i.i, %_36.i.i
  %_15.i.i = lshr i64 %_16.i.i, 32
  %low.i.i = mul nuw nsw i64 %_15.i.i, %mantissa.i.i
  %_40.i.i = shl i64 %5, %7
  %_42.i.i = lshr i64 %4, 1
  %_41.i.i = lshr i64 %_42.i.i, %8
  %_19.i.i = or i64 %_41.i.i, %_40.i.i
  %_18.i.i = mul i64 %_19.i.i, %mantissa.i.i
  %_20.i.i = lshr i64 %low.i.i, 32
  %turn.i.i = add i64 %_20.i.i, %_18.i.i
  %_21.i.i = fcmp olt float %x, 0.000000e+00
  %_22.i.i = sub i64 0, %turn.i.i
  %9 = select i1 %_21.i.i, i64 %_22.i.i, i64 %turn.i.i, !unpredictable !2
  %10 = shl i64 %9, 1
  %_12.i = xor i64 %10, -9223372036854775808
  %_10.i = sitofp i64 %_12.i to float
  %rest3.i = fmul float %_10.i, 0x3C0921FB60000000
  %11 = tail call noundef float @warpfold_primitive_fma_f32(float noundef %x, float noundef 0.000000e+00, float noundef %rest3.i) #4
  %isnotneg = icmp sgt i64 %9, -1
  %12 = zext i1 %isnotneg to i32
  br label %bb20.i

bb20.i:                                           ; preds = %bb4.i, %bb1.i
  %half_turns.sroa.0.0.i = phi i32 [ %12, %bb1.i ], [ %2, %bb4.i ]
  %rest.sroa.0.1.i = phi float [ %11, %bb1.i ], [ %rest2.i, %bb4.i ]
  %_29.i = bitcast float %rest.sroa.0.1.i to i32
  %_30.i = shl i32 %half_turns.sroa.0.0.i, 31
  %_28.i = xor i32 %_30.i, %_29.i
  %rest4.i = bitcast i32 %_28.i to float
  %_31.i = fmul float %rest4.i, %rest4.i
  %_7.i.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef 0x3EC5D819A0000000, float noundef %_31.i, float noundef 0xBF29F6BF20000000) #4, !noalias !3
  %_7.i.i.1 = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_7.i.i, float noundef %_31.i, float noundef 0x3F8110EBE0000000) #4, !noalias !3
  %_7.i.i.2 = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_7.i.i.1, float noundef %_31.i, float noundef 0xBFC55554C0000000) #4, !noalias !3
  %_32.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_31.i, float noundef %_7.i.i.2, float noundef 1.000000e+00) #4
  %_0.i = fmul float %_32.i, %rest4.i
  ret float %_0.i
}

; Function Attrs: nounwind
define noundef double @warpfold_cos_f64(double noundef %x) unnamed_addr #0 {
start:
  %0 = tail call double @llvm.fabs.f64(double %x)
  %_2.i = fcmp ult double %0, 0x41D0000000000000
  br i1 %_2.i, label %bb4.i, label %bb1.i

bb4.i:                                            ; preds = %start
  %rounded.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %0, double noundef 0x3FE45F306DC9C883, double noundef 0x4338000000000000) #4, !noalias !6
  %count.i = fsub double 0x4338000000000000, %rounded.i
  %_38.i = fmul double %count.i, 0x3C91A62633145C07
  %_40.i = fneg double %_38.i
  %_39.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i, double noundef 0x3C91A62633145C07, double noundef %_40.i) #4, !noalias !6
  %_12.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i, double noundef 0x3FF921FB54442D18, double noundef %0) #4, !noalias !6
  %1 = fadd double %_38.i, %_12.i
  %_42.i = fsub double %1, %_38.i
  %_45.i = fsub double %1, %_42.i
  %_44.i = fsub double %_38.i, %_45.i
  %_46.i = fsub double %_12.i, %_42.i
  %_43.i = fadd double %_46.i, %_44.i
  %rest2.i = fadd double %_39.i, %_43.i
  %_14.i9 = bitcast double %rounded.i to i64
  %2 = trunc i64 %_14.i9 to i32
  %_15.i = fmul double %count.i, 0x391F1976B7ED8FBC
  %3 = fsub double %rest2.i, %_15.i
  br label %_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double12trigonometry7reduced.exit

bb1.i:                                            ; preds = %start
  %_5.i.i = bitcast double %0 to i64
  %_4.i.i = and i64 %_5.i.i, 4503599627370495
  %_3.i.i = or disjoint i64 %_4.i.i, 4503599627370496
  %mantissa.i.i = zext nneg i64 %_3.i.i to i128
  %_8.i.i1 = lshr i64 %_5.i.i, 52
  %_7.i.i2 = trunc nuw nsw i64 %_8.i.i1 to i32
  %skipped.i.i = add nsw i32 %_7.i.i2, -1053
  %4 = lshr i32 %skipped.i.i, 6
  %5 = trunc i32 %4 to i8
  %6 = and i8 %5, 8
  %_3.i.i.i.i.not = icmp eq i8 %6, 0
  %7 = select i1 %_3.i.i.i.i.not, i64 6881008996184373635, i64 5950075807209599263, !unpredictable !2
  %8 = select i1 %_3.i.i.i.i.not, i64 -4952687551313860940, i64 -1877584067592325238, !unpredictable !2
  %9 = select i1 %_3.i.i.i.i.not, i64 3001436845003633966, i64 6911386559354423275, !unpredictable !2
  %10 = select i1 %_3.i.i.i.i.not, i64 -3345579695433638735, i64 -3816317658110925154, !unpredictable !2
  %11 = select i1 %_3.i.i.i.i.not, i64 5607790803631925769, i64 751291266766917415, !unpredictable !2
  %12 = select i1 %_3.i.i.i.i.not, i64 -4916415978986915262, i64 403089686610938714, !unpredictable !2
  %13 = select i1 %_3.i.i.i.i.not, i64 4868463757730491358, i64 -493079150696333346, !unpredictable !2
  %14 = select i1 %_3.i.i.i.i.not, i64 3809412908309649724, i64 5997093331893455805, !unpredictable !2
  %15 = select i1 %_3.i.i.i.i.not, i64 4905873532058587637, i64 6881008996184373635, !unpredictable !2
  %16 = select i1 %_3.i.i.i.i.not, i64 699970842190, i64 -4952687551313860940, !unpredictable !2
  %17 = select i1 %_3.i.i.i.i.not, i64 5997093331893455804, i64 -8260436976013916420, !unpredictable !2
  %18 = and i8 %5, 4
  %_3.i.i.i.i33.not = icmp eq i8 %18, 0
  %19 = select i1 %_3.i.i.i.i33.not, i64 %11, i64 %7, !unpredictable !2
  %20 = select i1 %_3.i.i.i.i33.not, i64 %12, i64 %8, !unpredictable !2
  %21 = select i1 %_3.i.i.i.i33.not, i64 %13, i64 %9, !unpredictable !2
  %22 = select i1 %_3.i.i.i.i33.not, i64 %14, i64 %10, !unpredictable !2
  %23 = select i1 %_3.i.i.i.i33.not, i64 %15, i64 %11, !unpredictable !2
  %24 = select i1 %_3.i.i.i.i33.not, i64 %16, i64 %12, !unpredictable !2
  %25 = select i1 %_3.i.i.i.i33.not, i64 %10, i64 %17, !unpredictable !2
  %26 = and i8 %5, 2
  %_3.i.i.i.i59.not = icmp eq i8 %26, 0
  %27 = select i1 %_3.i.i.i.i59.not, i64 %21, i64 %19, !unpredictable !2
  %28 = select i1 %_3.i.i.i.i59.not, i64 %22, i64 %20, !unpredictable !2
  %29 = select i1 %_3.i.i.i.i59.not, i64 %23, i64 %21, !unpredictable !2
  %30 = select i1 %_3.i.i.i.i59.not, i64 %24, i64 %22, !unpredictable !2
  %31 = select i1 %_3.i.i.i.i59.not, i64 %20, i64 %25, !unpredictable !2
  %32 = and i32 %skipped.i.i, 64
  %_3.i.i.i.i80.not = icmp eq i32 %32, 0
  %33 = select i1 %_3.i.i.i.i80.not, i64 %28, i64 %27, !unpredictable !2
  %34 = select i1 %_3.i.i.i.i80.not, i64 %29, i64 %28, !unpredictable !2
  %35 = select i1 %_3.i.i.i.i80.not, i64 %30, i64 %29, !unpredictable !2
  %36 = select i1 %_3.i.i.i.i80.not, i64 %27, i64 %31, !unpredictable !2
  %_69.i.i = and i32 %skipped.i.i, 63
  %37 = zext nneg i32 %_69.i.i to i64
  %_70.i.i = shl i64 %35, %37
  %_72.i.i = lshr i64 %34, 1
  %_73.i.i = xor i32 %_69.i.i, 63
  %38 = zext nneg i32 %_73.i.i to i64
  %_71.i.i = lshr i64 %_72.i.i, %38
  %_68.i.i = or i64 %_71.i.i, %_70.i.i
  %_67.i.i = zext i64 %_68.i.i to i128
  %_23.i.i = shl nuw i128 %_67.i.i, 64
  %_76.i.i = shl i64 %34, %37
  %_78.i.i = lshr i64 %33, 1
  %_77.i.i = lshr i64 %_78.i.i, %38
  %_75.i.i = or i64 %_77.i.i, %_76.i.i
  %_74.i.i = zext i64 %_75.i.i to i128
  %_81.i.i = shl i64 %33, %37
  %_83.i.i = lshr i64 %36, 1
  %_82.i.i = lshr i64 %_83.i.i, %38
  %_80.i.i = or i64 %_82.i.i, %_81.i.i
  %_79.i.i = zext i64 %_80.i.i to i128
  %_27.i.i = mul nuw nsw i128 %_79.i.i, %mantissa.i.i
  %_26.i.i = lshr i128 %_27.i.i, 64
  %reass.add = or disjoint i128 %_23.i.i, %_74.i.i
  %reass.mul = mul i128 %reass.add, %mantissa.i.i
  %_0.i.i = add i128 %_26.i.i, %reass.mul
  %_6.i = shl i128 %_0.i.i, 2
  %_21.i = lshr i128 %_6.i, 64
  %_20.i3 = trunc nuw i128 %_21.i to i64
  %_19.i4 = ashr i64 %_20.i3, 16
  %_18.i5 = sitofp i64 %_19.i4 to double
  %_17.i6 = fmul double %_18.i5, 0x3CF0000000000000
  %_26.i = lshr i128 %_6.i, 32
  %_25.i = trunc i128 %_26.i to i64
  %_24.i = and i64 %_25.i, 281474976710655
  %_23.i = uitofp nneg i64 %_24.i to double
  %_22.i = fmul double %_23.i, 0x39F0000000000000
  %_29.i = trunc i128 %_6.i to i32
  %_28.i = uitofp i32 %_29.i to double
  %_27.i = fmul double %_28.i, 0x37F0000000000000
  %_30.i = fadd double %_17.i6, %_22.i
  %39 = fsub double %_17.i6, %_30.i
  %_31.i = fadd double %_22.i, %39
  %_33.i = fadd double %_27.i, %_31.i
  %_34.i = fadd double %_30.i, %_33.i
  %40 = fsub double %_30.i, %_34.i
  %_35.i = fadd double %_33.i, %40
  %high.i = fmul double %_34.i, 0x3FF921FB54442D18
  %_9.i10 = fneg double %high.i
  %_8.i11 = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_34.i, double noundef 0x3FF921FB54442D18, double noundef %_9.i10) #4, !noalias !6
  %low.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_35.i, double noundef 0x3FF921FB54442D18, double noundef %_8.i11) #4, !noalias !6
  %_4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_34.i, double noundef 0x3C91A62633145C07, double noundef %low.i) #4, !noalias !6
  %_7.i7 = fmul double %0, 0.000000e+00
  %41 = fadd double %_7.i7, %_4.i
  %_9.i = add i128 %_0.i.i, 42535295865117307932921825928971026432
  %_8.i8 = lshr i128 %_9.i, 126
  %42 = trunc nuw nsw i128 %_8.i8 to i32
  br label %_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double12trigonometry7reduced.exit

_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double12trigonometry7reduced.exit: ; preds = %bb4.i, %bb1.i
  %rest1.sroa.0.0.i = phi double [ %41, %bb1.i ], [ %3, %bb4.i ]
  %rest.sroa.0.0.i = phi double [ %high.i, %bb1.i ], [ %1, %bb4.i ]
  %quarters.sroa.0.0.i = phi i32 [ %42, %bb1.i ], [ %2, %bb4.i ]
  %_49.i = fadd double %rest1.sroa.0.0.i, %rest.sroa.0.0.i
  %square.i = fmul double %_49.i, %_49.i
  %_7.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3DE5D8E6BA49F176, double noundef %square.i, double noundef 0xBE5AE5E55E1DEB67) #4, !noalias !9
  %_7.i.i.1 = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i, double noundef %square.i, double noundef 0x3EC71DE3562070F6) #4, !noalias !9
  %_7.i.i.2 = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.1, double noundef %square.i, double noundef 0xBF2A01A019BF77AA) #4, !noalias !9
  %_7.i.i.3 = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.2, double noundef %square.i, double noundef 0x3F8111111110F79F) #4, !noalias !9
  %_7.i.i.4 = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.3, double noundef %square.i, double noundef 0xBFC5555555555548) #4, !noalias !9
  %_51.i = fsub double %_49.i, %rest.sroa.0.0.i
  %_50.i = fsub double %rest1.sroa.0.0.i, %_51.i
  %_8.i = fmul double %_49.i, %square.i
  %_7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_8.i, double noundef %_7.i.i.4, double noundef %_50.i) #4
  %_7.i10.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0xBDA8F73A2EC025FE, double noundef %square.i, double noundef 0x3E21EE96981D9250) #4, !noalias !12
  %_7.i10.i.1 = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i10.i, double noundef %square.i, double noundef 0xBE927E4F72657D5B) #4, !noalias !12
  %_7.i10.i.2 = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i10.i.1, double noundef %square.i, double noundef 0x3EFA01A019B25B36) #4, !noalias !12
  %_7.i10.i.3 = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i10.i.2, double noundef %square.i, double noundef 0xBF56C16C16C13B46) #4, !noalias !12
  %_7.i10.i.4 = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i10.i.3, double noundef %square.i, double noundef 0x3FA5555555555539) #4, !noalias !12
  %_7.i10.i.5 = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i10.i.4, double noundef %square.i, double noundef -5.000000e-01) #4, !noalias !12
  %sine.i = fadd double %_49.i, %_7.i
  %_6 = add i32 %quarters.sroa.0.0.i, 1
  %_14.i = fneg double %_49.i
  %_13.i = fmul double %_50.i, %_14.i
  %_11.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %square.i, double noundef %_7.i10.i.5, double noundef %_13.i) #4
  %cosine.i = fadd double %_11.i, 1.000000e+00
  %43 = and i32 %quarters.sroa.0.0.i, 1
  %_16.i.not = icmp eq i32 %43, 0
  %44 = select i1 %_16.i.not, double %cosine.i, double %sine.i, !unpredictable !2
  %_19.i = and i32 %_6, 2
  %_18.i = icmp eq i32 %_19.i, 0
  %_20.i = fneg double %44
  %45 = select i1 %_18.i, double %44, double %_20.i, !unpredictable !2
  ret double %45
}

; Function Attrs: nounwind
define noundef float @warpfold_cos_precise_f32(float noundef %x) unnamed_addr #0 {
start:
  %0 = tail call float @llvm.fabs.f32(float %x)
  %1 = fpext float %0 to double
  %_2.i = fcmp ult float %0, 0x41D0000000000000
  br i1 %_2.i, label %bb4.i, label %bb1.i

bb4.i:                                            ; preds = %start
  %rounded.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %1, double noundef 0x3FE45F306DC9C883, double noundef 0x4338000000000000) #4, !noalias !15
  %count.i = fsub double 0x4338000000000000, %rounded.i
  %_38.i = fmul double %count.i, 0x3C91A62633145C07
  %_40.i = fneg double %_38.i
  %_39.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i, double noundef 0x3C91A62633145C07, double noundef %_40.i) #4, !noalias !15
  %_12.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i, double noundef 0x3FF921FB54442D18, double noundef %1) #4, !noalias !15
  %2 = fadd double %_38.i, %_12.i
  %_42.i = fsub double %2, %_38.i
  %_45.i = fsub double %2, %_42.i
  %_44.i = fsub double %_38.i, %_45.i
  %_46.i = fsub double %_12.i, %_42.i
  %_43.i = fadd double %_46.i, %_44.i
  %rest2.i = fadd double %_39.i, %_43.i
  %_14.i9 = bitcast double %rounded.i to i64
  %3 = trunc i64 %_14.i9 to i32
  %_15.i = fmul double %count.i, 0x391F1976B7ED8FBC
  %4 = fsub double %rest2.i, %_15.i
  br label %_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double12trigonometry7reduced.exit

bb1.i:                                            ; preds = %start
  %_5.i.i = bitcast double %1 to i64
  %_4.i.i = and i64 %_5.i.i, 4503599627370495
  %_3.i.i = or disjoint i64 %_4.i.i, 4503599627370496
  %mantissa.i.i = zext nneg i64 %_3.i.i to i128
  %_8.i.i1 = lshr i64 %_5.i.i, 52
  %_7.i.i2 = trunc nuw nsw i64 %_8.i.i1 to i32
  %skipped.i.i = add nsw i32 %_7.i.i2, -1053
  %5 = lshr i32 %skipped.i.i, 6
  %6 = trunc i32 %5 to i8
  %7 = and i8 %6, 8
  %_3.i.i.i.i.not = icmp eq i8 %7, 0
  %8 = select i1 %_3.i.i.i.i.not, i64 6881008996184373635, i64 5950075807209599263, !unpredictable !2
  %9 = select i1 %_3.i.i.i.i.not, i64 -4952687551313860940, i64 -1877584067592325238, !unpredictable !2
  %10 = select i1 %_3.i.i.i.i.not, i64 3001436845003633966, i64 6911386559354423275, !unpredictable !2
  %11 = select i1 %_3.i.i.i.i.not, i64 -3345579695433638735, i64 -3816317658110925154, !unpredictable !2
  %12 = select i1 %_3.i.i.i.i.not, i64 5607790803631925769, i64 751291266766917415, !unpredictable !2
  %13 = select i1 %_3.i.i.i.i.not, i64 -4916415978986915262, i64 403089686610938714, !unpredictable !2
  %14 = select i1 %_3.i.i.i.i.not, i64 4868463757730491358, i64 -493079150696333346, !unpredictable !2
  %15 = select i1 %_3.i.i.i.i.not, i64 3809412908309649724, i64 5997093331893455805, !unpredictable !2
  %16 = select i1 %_3.i.i.i.i.not, i64 4905873532058587637, i64 6881008996184373635, !unpredictable !2
  %17 = select i1 %_3.i.i.i.i.not, i64 699970842190, i64 -4952687551313860940, !unpredictable !2
  %18 = select i1 %_3.i.i.i.i.not, i64 5997093331893455804, i64 -8260436976013916420, !unpredictable !2
  %19 = and i8 %6, 4
  %_3.i.i.i.i33.not = icmp eq i8 %19, 0
  %20 = select i1 %_3.i.i.i.i33.not, i64 %12, i64 %8, !unpredictable !2
  %21 = select i1 %_3.i.i.i.i33.not, i64 %13, i64 %9, !unpredictable !2
  %22 = select i1 %_3.i.i.i.i33.not, i64 %14, i64 %10, !unpredictable !2
  %23 = select i1 %_3.i.i.i.i33.not, i64 %15, i64 %11, !unpredictable !2
  %24 = select i1 %_3.i.i.i.i33.not, i64 %16, i64 %12, !unpredictable !2
  %25 = select i1 %_3.i.i.i.i33.not, i64 %17, i64 %13, !unpredictable !2
  %26 = select i1 %_3.i.i.i.i33.not, i64 %11, i64 %18, !unpredictable !2
  %27 = and i8 %6, 2
  %_3.i.i.i.i59.not = icmp eq i8 %27, 0
  %28 = select i1 %_3.i.i.i.i59.not, i64 %22, i64 %20, !unpredictable !2
  %29 = select i1 %_3.i.i.i.i59.not, i64 %23, i64 %21, !unpredictable !2
  %30 = select i1 %_3.i.i.i.i59.not, i64 %24, i64 %22, !unpredictable !2
  %31 = select i1 %_3.i.i.i.i59.not, i64 %25, i64 %23, !unpredictable !2
  %32 = select i1 %_3.i.i.i.i59.not, i64 %21, i64 %26, !unpredictable !2
  %33 = and i32 %skipped.i.i, 64
  %_3.i.i.i.i80.not = icmp eq i32 %33, 0
  %34 = select i1 %_3.i.i.i.i80.not, i64 %29, i64 %28, !unpredictable !2
  %35 = select i1 %_3.i.i.i.i80.not, i64 %30, i64 %29, !unpredictable !2
  %36 = select i1 %_3.i.i.i.i80.not, i64 %31, i64 %30, !unpredictable !2
  %37 = select i1 %_3.i.i.i.i80.not, i64 %28, i64 %32, !unpredictable !2
  %_69.i.i = and i32 %skipped.i.i, 63
  %38 = zext nneg i32 %_69.i.i to i64
  %_70.i.i = shl i64 %36, %38
  %_72.i.i = lshr i64 %35, 1
  %_73.i.i = xor i32 %_69.i.i, 63
  %39 = zext nneg i32 %_73.i.i to i64
  %_71.i.i = lshr i64 %_72.i.i, %39
  %_68.i.i = or i64 %_71.i.i, %_70.i.i
  %_67.i.i = zext i64 %_68.i.i to i128
  %_23.i.i = shl nuw i128 %_67.i.i, 64
  %_76.i.i = shl i64 %35, %38
  %_78.i.i = lshr i64 %34, 1
  %_77.i.i = lshr i64 %_78.i.i, %39
  %_75.i.i = or i64 %_77.i.i, %_76.i.i
  %_74.i.i = zext i64 %_75.i.i to i128
  %_81.i.i = shl i64 %34, %38
  %_83.i.i = lshr i64 %37, 1
  %_82.i.i = lshr i64 %_83.i.i, %39
  %_80.i.i = or i64 %_82.i.i, %_81.i.i
  %_79.i.i = zext i64 %_80.i.i to i128
  %_27.i.i = mul nuw nsw i128 %_79.i.i, %mantissa.i.i
  %_26.i.i = lshr i128 %_27.i.i, 64
  %reass.add = or disjoint i128 %_23.i.i, %_74.i.i
  %reass.mul = mul i128 %reass.add, %mantissa.i.i
  %_0.i.i = add i128 %_26.i.i, %reass.mul
  %_6.i = shl i128 %_0.i.i, 2
  %_21.i = lshr i128 %_6.i, 64
  %_20.i3 = trunc nuw i128 %_21.i to i64
  %_19.i4 = ashr i64 %_20.i3, 16
  %_18.i5 = sitofp i64 %_19.i4 to double
  %_17.i6 = fmul double %_18.i5, 0x3CF0000000000000
  %_26.i = lshr i128 %_6.i, 32
  %_25.i = trunc i128 %_26.i to i64
  %_24.i = and i64 %_25.i, 281474976710655
  %_23.i = uitofp nneg i64 %_24.i to double
  %_22.i = fmul double %_23.i, 0x39F0000000000000
  %_29.i = trunc i128 %_6.i to i32
  %_28.i = uitofp i32 %_29.i to double
  %_27.i = fmul double %_28.i, 0x37F0000000000000
  %_30.i = fadd double %_17.i6, %_22.i
  %40 = fsub double %_17.i6, %_30.i
  %_31.i = fadd double %_22.i, %40
  %_33.i = fadd double %_27.i, %_31.i
  %_34.i = fadd double %_30.i, %_33.i
  %41 = fsub double %_30.i, %_34.i
  %_35.i = fadd double %_33.i, %41
  %high.i = fmul double %_34.i, 0x3FF921FB54442D18
  %_9.i10 = fneg double %high.i
  %_8.i11 = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_34.i, double noundef 0x3FF921FB54442D18, double noundef %_9.i10) #4, !noalias !15
  %low.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_35.i, double noundef 0x3FF921FB54442D18, double noundef %_8.i11) #4, !noalias !15
  %_4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_34.i, double noundef 0x3C91A62633145C07, double noundef %low.i) #4, !noalias !15
  %_7.i7 = fmul double %1, 0.000000e+00
  %42 = fadd double %_7.i7, %_4.i
  %_9.i = add i128 %_0.i.i, 42535295865117307932921825928971026432
  %_8.i8 = lshr i128 %_9.i, 126
  %43 = trunc nuw nsw i128 %_8.i8 to i32
  br label %_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double12trigonometry7reduced.exit

_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double12trigonometry7reduced.exit: ; preds = %bb4.i, %bb1.i
  %rest1.sroa.0.0.i = phi double [ %42, %bb1.i ], [ %4, %bb4.i ]
  %rest.sroa.0.0.i = phi double [ %high.i, %bb1.i ], [ %2, %bb4.i ]
  %quarters.sroa.0.0.i = phi i32 [ %43, %bb1.i ], [ %3, %bb4.i ]
  %_49.i = fadd double %rest1.sroa.0.0.i, %rest.sroa.0.0.i
  %square.i = fmul double %_49.i, %_49.i
  %_7.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3DE5D8E6BA49F176, double noundef %square.i, double noundef 0xBE5AE5E55E1DEB67) #4, !noalias !18
  %_7.i.i.1 = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i, double noundef %square.i, double noundef 0x3EC71DE3562070F6) #4, !noalias !18
  %_7.i.i.2 = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.1, double noundef %square.i, double noundef 0xBF2A01A019BF77AA) #4, !noalias !18
  %_7.i.i.3 = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.2, double noundef %square.i, double noundef 0x3F8111111110F79F) #4, !noalias !18
  %_7.i.i.4 = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.3, double noundef %square.i, double noundef 0xBFC5555555555548) #4, !noalias !18
  %_51.i = fsub double %_49.i, %rest.sroa.0.0.i
  %_50.i = fsub double %rest1.sroa.0.0.i, %_51.i
  %_8.i = fmul double %_49.i, %square.i
  %_7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_8.i, double noundef %_7.i.i.4, double noundef %_50.i) #4
  %_7.i10.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0xBDA8F73A2EC025FE, double noundef %square.i, double noundef 0x3E21EE96981D9250) #4, !noalias !21
  %_7.i10.i.1 = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i10.i, double noundef %square.i, double noundef 0xBE927E4F72657D5B) #4, !noalias !21
  %_7.i10.i.2 = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i10.i.1, double noundef %square.i, double noundef 0x3EFA01A019B25B36) #4, !noalias !21
  %_7.i10.i.3 = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i10.i.2, double noundef %square.i, double noundef 0xBF56C16C16C13B46) #4, !noalias !21
  %_7.i10.i.4 = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i10.i.3, double noundef %square.i, double noundef 0x3FA5555555555539) #4, !noalias !21
  %_7.i10.i.5 = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i10.i.4, double noundef %square.i, double noundef -5.000000e-01) #4, !noalias !21
  %sine.i = fadd double %_49.i, %_7.i
  %_8 = add i32 %quarters.sroa.0.0.i, 1
  %_14.i = fneg double %_49.i
  %_13.i = fmul double %_50.i, %_14.i
  %_11.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %square.i, double noundef %_7.i10.i.5, double noundef %_13.i) #4
  %cosine.i = fadd double %_11.i, 1.000000e+00
  %44 = and i32 %quarters.sroa.0.0.i, 1
  %_16.i.not = icmp eq i32 %44, 0
  %45 = select i1 %_16.i.not, double %cosine.i, double %sine.i, !unpredictable !2
  %_19.i = and i32 %_8, 2
  %_18.i = icmp eq i32 %_19.i, 0
  %_20.i = fneg double %45
  %46 = select i1 %_18.i, double %45, double %_20.i, !unpredictable !2
  %_0 = fptrunc double %46 to float
  ret float %_0
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(none)
define noundef float @warpfold_decode_e2m1(i32 noundef %code) unnamed_addr #1 {
start:
  %_4 = shl i32 %code, 28
  %_3 = and i32 %_4, -2147483648
  %_6 = shl i32 %code, 22
  %_5 = and i32 %_6, 29360128
  %_2 = or disjoint i32 %_3, %_5
  %_7 = bitcast i32 %_2 to float
  %_0 = fmul float %_7, 0x47D0000000000000
  ret float %_0
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(none)
define noundef float @warpfold_decode_e4m3(i32 noundef %code) unnamed_addr #1 {
start:
  %_3 = and i32 %code, 127
  %_2 = icmp eq i32 %_3, 127
  %_7 = shl i32 %code, 24
  %_6 = and i32 %_7, -2147483648
  %_8 = shl nuw nsw i32 %_3, 20
  %_5 = or disjoint i32 %_6, %_8
  %_9 = bitcast i32 %_5 to float
  %_4 = fmul float %_9, 0x4770000000000000
  %0 = select i1 %_2, float 0x7FF8000000000000, float %_4, !unpredictable !2
  ret float %0
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(none)
define noundef float @warpfold_decode_e5m2(i32 noundef %code) unnamed_addr #1 {
start:
  %_10 = shl i32 %code, 24
  %_9 = and i32 %_10, -2147483648
  %_12 = shl i32 %code, 21
  %_11 = and i32 %_12, 266338304
  %_8 = or disjoint i32 %_9, %_11
  %_13 = bitcast i32 %_8 to float
  %_2 = fmul float %_13, 0x46F0000000000000
  %0 = tail call float @llvm.fabs.f32(float %_2)
  %_3 = fcmp ogt float %0, 5.734400e+04
  %_7 = bitcast float %_2 to i32
  %_6 = or i32 %_7, 2139095040
  %_5 = bitcast i32 %_6 to float
  %1 = select i1 %_3, float %_5, float %_2, !unpredictable !2
  ret float %1
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(none)
define noundef float @warpfold_decode_e8m0(i32 noundef %code) unnamed_addr #1 {
start:
  %_2 = and i32 %code, 255
  %_3 = icmp eq i32 %_2, 255
  %0 = shl nuw nsw i32 %_2, 23
  %_6.not = icmp eq i32 %_2, 0
  %spec.store.select = select i1 %_6.not, i32 4194304, i32 %0
  %_4 = bitcast i32 %spec.store.select to float
  %1 = select i1 %_3, float 0x7FF8000000000000, float %_4, !unpredictable !2
  ret float %1
}

; Function Attrs: nounwind
define noundef float @warpfold_div_f32(float noundef %a, float noundef %b) unnamed_addr #0 {
start:
  %_8 = bitcast float %b to i32
  %_7 = lshr i32 %_8, 2
  %_6 = and i32 %_7, 528482304
  %_5 = xor i32 %_6, 528482304
  %_4 = add nuw nsw i32 %_5, 796917760
  %_3 = bitcast i32 %_4 to float
  %_9 = fmul float %a, %_3
  %_11 = fmul float %b, %_3
  %_10 = tail call noundef float @warpfold_primitive_rcp_approx(float noundef %_11) #4
  %_0 = fmul float %_9, %_10
  ret float %_0
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(none)
define noundef double @warpfold_div_f64(double noundef %a, double noundef %b) unnamed_addr #1 {
start:
  %_0 = fdiv double %a, %b
  ret double %_0
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(none)
define noundef float @warpfold_div_precise_f32(float noundef %a, float noundef %b) unnamed_addr #1 {
start:
  %_0 = fdiv float %a, %b
  ret float %_0
}

; Function Attrs: nounwind
define noundef i32 @warpfold_encode_e2m1(float noundef %x) unnamed_addr #0 {
start:
  %0 = tail call float @llvm.fabs.f32(float %x)
  %_13.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %0, float noundef 5.000000e-01, float noundef -0.000000e+00) #4
  %_4.i = tail call noundef float @warpfold_primitive_saturate(float noundef %_13.i) #4
  %code.i = fmul float %_4.i, 0x36C0000000000000
  %_15.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %0, float noundef 5.000000e-01, float noundef -2.000000e+00) #4
  %_6.i = tail call noundef float @warpfold_primitive_saturate(float noundef %_15.i) #4
  %_17.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %0, float noundef 5.000000e-01, float noundef -1.000000e+00) #4
  %_8.i = tail call noundef float @warpfold_primitive_saturate(float noundef %_17.i) #4
  %_7.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_8.i, float noundef 0x36B0000000000000, float noundef %code.i) #4
  %code1.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_6.i, float noundef 0x36A0000000000000, float noundef %_7.i) #4
  %_9.i = bitcast float %code1.i to i32
  %_12.i = bitcast float %x to i32
  %_11.i = lshr i32 %_12.i, 28
  %_10.i = and i32 %_11.i, 8
  %_0.i = or i32 %_10.i, %_9.i
  ret i32 %_0.i
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(none)
define noundef i32 @warpfold_encode_e4m3(float noundef %x) unnamed_addr #1 {
start:
  %0 = tail call float @llvm.fabs.f32(float %x)
  %_4.i = fcmp olt float %0, 4.480000e+02
  %1 = select i1 %_4.i, float %0, float 4.480000e+02, !unpredictable !2
  %_11.i = bitcast float %1 to i32
  %2 = lshr i32 %_11.i, 23
  %spec.store.select.i = tail call i32 @llvm.umax.i32(i32 %2, i32 121)
  %_14.i = shl nuw nsw i32 %spec.store.select.i, 23
  %_13.i = add nuw i32 %_14.i, 167772160
  %rounder.i = bitcast i32 %_13.i to float
  %_20.i = fadd float %1, %rounder.i
  %_19.i = bitcast float %_20.i to i32
  %3 = mul nsw i32 %spec.store.select.i, -8388600
  %_22.i = add i32 %3, -167773128
  %code.i = add i32 %_22.i, %_19.i
  %_24.i = fcmp uno float %x, 0.000000e+00
  %_28.i = bitcast float %x to i32
  %4 = lshr i32 %_28.i, 24
  %_26.i = and i32 %4, 128
  %_25.i = or i32 %code.i, %_26.i
  %5 = select i1 %_24.i, i32 127, i32 %_25.i, !unpredictable !2
  ret i32 %5
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(none)
define noundef i32 @warpfold_encode_e5m2(float noundef %x) unnamed_addr #1 {
start:
  %0 = tail call float @llvm.fabs.f32(float %x)
  %_4.i = fcmp olt float %0, 5.734400e+04
  %1 = select i1 %_4.i, float %0, float 5.734400e+04, !unpredictable !2
  %_11.i = bitcast float %1 to i32
  %2 = lshr i32 %_11.i, 23
  %spec.store.select.i = tail call i32 @llvm.umax.i32(i32 %2, i32 113)
  %_14.i = shl nuw nsw i32 %spec.store.select.i, 23
  %_13.i = add nuw i32 %_14.i, 176160768
  %rounder.i = bitcast i32 %_13.i to float
  %_20.i = fadd float %1, %rounder.i
  %_19.i = bitcast float %_20.i to i32
  %3 = mul nsw i32 %spec.store.select.i, -8388604
  %_22.i = add i32 %3, -176161220
  %code.i = add i32 %_22.i, %_19.i
  %_24.i = fcmp uno float %x, 0.000000e+00
  %_28.i = bitcast float %x to i32
  %4 = lshr i32 %_28.i, 24
  %_26.i = and i32 %4, 128
  %_25.i = or i32 %code.i, %_26.i
  %5 = select i1 %_24.i, i32 127, i32 %_25.i, !unpredictable !2
  ret i32 %5
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(none)
define noundef range(i32 0, 256) i32 @warpfold_encode_e8m0(float noundef %x) unnamed_addr #1 {
start:
  %0 = tail call float @llvm.fabs.f32(float %x)
  %_2 = bitcast float %0 to i32
  %_5 = icmp samesign ult i32 %_2, 6291456
  %_7 = add nuw i32 %_2, 4194304
  %_6 = lshr i32 %_7, 23
  %_8 = fcmp uno float %x, 0.000000e+00
  %1 = tail call i32 @llvm.umin.i32(i32 %_6, i32 254)
  %spec.store.select = select i1 %_5, i32 0, i32 %1, !unpredictable !2
  %2 = select i1 %_8, i32 255, i32 %spec.store.select, !unpredictable !2
  ret i32 %2
}

; Function Attrs: nounwind
define noundef float @warpfold_erf_f32(float noundef %x) unnamed_addr #0 {
start:
  %_4.i = fmul float %x, %x
  %_7.i13.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef 0x3F1496A340000000, float noundef %_4.i, float noundef 0xBF4A3F7000000000) #4, !noalias !24
  %_7.i13.1.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_7.i13.i, float noundef %_4.i, float noundef 0x3F75405B20000000) #4, !noalias !24
  %_7.i13.2.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_7.i13.1.i, float noundef %_4.i, float noundef 0xBF9B7F90C0000000) #4, !noalias !24
  %_7.i13.3.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_7.i13.2.i, float noundef %_4.i, float noundef 0x3FBCE2CF80000000) #4, !noalias !24
  %_7.i13.4.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_7.i13.3.i, float noundef %_4.i, float noundef 0xBFD81273E0000000) #4, !noalias !24
  %_7.i13.5.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_7.i13.4.i, float noundef %_4.i, float noundef 0x3FC06EBA80000000) #4, !noalias !24
  %near.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %x, float noundef %_7.i13.5.i, float noundef %x) #4
  %0 = tail call float @llvm.fabs.f32(float %x)
  %_6.i = fcmp olt float %0, 4.000000e+00
  %_8.i = fadd float %0, -1.000000e+00
  %1 = select i1 %_6.i, float %_8.i, float 3.000000e+00, !unpredictable !2
  %_7.i.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef 0xBF5A538740000000, float noundef %1, float noundef 0x3F8A6BFBC0000000) #4, !noalias !27
  %_7.i.1.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_7.i.i, float noundef %1, float noundef 0xBFAE427BE0000000) #4, !noalias !27
  %_7.i.2.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_7.i.1.i, float noundef %1, float noundef 0xBFF376F4C0000000) #4, !noalias !27
  %_7.i.3.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_7.i.2.i, float noundef %1, float noundef 0xC00E752AE0000000) #4, !noalias !27
  %_7.i.4.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_7.i.3.i, float noundef %1, float noundef 0xC00558EAE0000000) #4, !noalias !27
  %_11.i = tail call noundef float @warpfold_primitive_ex2_approx(float noundef %_7.i.4.i) #4
  %far.i = fsub float 1.000000e+00, %_11.i
  %_13.i = fcmp oge float %0, 1.000000e+00
  %2 = tail call float @llvm.copysign.f32(float %far.i, float %x)
  %3 = select i1 %_13.i, float %2, float %near.i, !unpredictable !2
  ret float %3
}

; Function Attrs: nounwind
define noundef double @warpfold_erf_f64(double noundef %x) unnamed_addr #0 {
start:
  %_4.i = fmul double %x, %x
  %_7.i12.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3DD0579A87DF7F0F, double noundef %_4.i, double noundef 0xBE1386ABFB76E7AD) #4, !noalias !30
  %_7.i12.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i12.i, double noundef %_4.i, double noundef 0x3E4F7A411C221EFA) #4, !noalias !30
  %_7.i12.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i12.1.i, double noundef %_4.i, double noundef 0xBE85F1D36B604790) #4, !noalias !30
  %_7.i12.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i12.2.i, double noundef %_4.i, double noundef 0x3EBB9DEF19C33012) #4, !noalias !30
  %_7.i12.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i12.3.i, double noundef %_4.i, double noundef 0xBEEF4D1DF3920CBA) #4, !noalias !30
  %_7.i12.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i12.4.i, double noundef %_4.i, double noundef 0x3F1F9A321A11B127) #4, !noalias !30
  %_7.i12.6.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i12.5.i, double noundef %_4.i, double noundef 0xBF4C02DB3D8ED056) #4, !noalias !30
  %_7.i12.7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i12.6.i, double noundef %_4.i, double noundef 0x3F7565BCD0DB02D5) #4, !noalias !30
  %_7.i12.8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i12.7.i, double noundef %_4.i, double noundef 0xBF9B82CE3128499C) #4, !noalias !30
  %_7.i12.9.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i12.8.i, double noundef %_4.i, double noundef 0x3FBCE2F21A042B20) #4, !noalias !30
  %_7.i12.10.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i12.9.i, double noundef %_4.i, double noundef 0xBFD812746B0379E6) #4, !noalias !30
  %_7.i12.11.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i12.10.i, double noundef %_4.i, double noundef 0x3FC06EBA8214DB69) #4, !noalias !30
  %near.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %x, double noundef %_7.i12.11.i, double noundef %x) #4
  %0 = tail call double @llvm.fabs.f64(double %x)
  %_6.i = fadd double %0, -1.000000e+00
  %_16.i = fcmp olt double %_6.i, 0.000000e+00
  %_18.i = fcmp ogt double %_6.i, 5.000000e+00
  %1 = select i1 %_18.i, double 5.000000e+00, double %_6.i, !unpredictable !2
  %2 = select i1 %_16.i, double 0.000000e+00, double %1, !unpredictable !2
  %_7.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3D7128284273C5A2, double noundef %2, double noundef 0xBDBE2239616FCF81) #4, !noalias !33
  %_7.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i, double noundef %2, double noundef 0x3DF857DC85209243) #4, !noalias !33
  %_7.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.1.i, double noundef %2, double noundef 0xBE27E37DDB1D7A54) #4, !noalias !33
  %_7.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.2.i, double noundef %2, double noundef 0x3E4F518EE598D3E6) #4, !noalias !33
  %_7.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.3.i, double noundef %2, double noundef 0xBE6B731438B5B64F) #4, !noalias !33
  %_7.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.4.i, double noundef %2, double noundef 0x3E79B1B3213D1FDC) #4, !noalias !33
  %_7.i.6.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.5.i, double noundef %2, double noundef 0x3E838A4CE356AE3A) #4, !noalias !33
  %_7.i.7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.6.i, double noundef %2, double noundef 0xBEC14DB7A3C1CB87) #4, !noalias !33
  %_7.i.8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.7.i, double noundef %2, double noundef 0x3EE4280927EB292C) #4, !noalias !33
  %_7.i.9.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.8.i, double noundef %2, double noundef 0xBEFC7ADAA4DA4EBF) #4, !noalias !33
  %_7.i.10.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.9.i, double noundef %2, double noundef 0x3EFB8E140C73252E) #4, !noalias !33
  %_7.i.11.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.10.i, double noundef %2, double noundef 0x3F2F1B37029562C4) #4, !noalias !33
  %_7.i.12.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.11.i, double noundef %2, double noundef 0xBF6033F655E3D28E) #4, !noalias !33
  %_7.i.13.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.12.i, double noundef %2, double noundef 0x3F848C9D3E87FD77) #4, !noalias !33
  %_7.i.14.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.13.i, double noundef %2, double noundef 0xBFA5477F09BF704E) #4, !noalias !33
  %_7.i.15.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.14.i, double noundef %2, double noundef 0xBFEAFABC11A29668) #4, !noalias !33
  %_7.i.16.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.15.i, double noundef %2, double noundef 0xC0051C9B0006C236) #4, !noalias !33
  %_7.i.17.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.16.i, double noundef %2, double noundef 0xBFFD97FBF27AA2A1) #4, !noalias !33
  %rounded.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.17.i, double noundef 0x3FF71547652B82FE, double noundef 0x4338000000000000) #4, !noalias !36
  %count.i.i = fsub double 0x4338000000000000, %rounded.i.i
  %rest.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0x3FE62E42FEFA39EF, double noundef %_7.i.17.i) #4, !noalias !36
  %rest1.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0x3C7ABC9E3B39803F, double noundef 0.000000e+00) #4, !noalias !36
  %_9.i.i = fadd double %rest.i.i, %rest1.i.i
  %_7.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3E21EE8913488113, double noundef %_9.i.i, double noundef 0x3E5AF5F0597B0266) #4, !noalias !39
  %_7.i.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i, double noundef %_9.i.i, double noundef 0x3E927E5366781DA7) #4, !noalias !39
  %_7.i.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.1.i, double noundef %_9.i.i, double noundef 0x3EC71DDF83299B88) #4, !noalias !39
  %_7.i.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.2.i, double noundef %_9.i.i, double noundef 0x3EFA01A017B8BB36) #4, !noalias !39
  %_7.i.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.3.i, double noundef %_9.i.i, double noundef 0x3F2A01A01AFEF285) #4, !noalias !39
  %_7.i.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.4.i, double noundef %_9.i.i, double noundef 0x3F56C16C16C1F19C) #4, !noalias !39
  %_7.i.i.6.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.5.i, double noundef %_9.i.i, double noundef 0x3F8111111110F69D) #4, !noalias !39
  %_7.i.i.7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.6.i, double noundef %_9.i.i, double noundef 0x3FA555555555553E) #4, !noalias !39
  %_7.i.i.8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.7.i, double noundef %_9.i.i, double noundef 0x3FC5555555555559) #4, !noalias !39
  %_7.i.i.9.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.8.i, double noundef %_9.i.i, double noundef 5.000000e-01) #4, !noalias !39
  %_11.i.i = fmul double %_9.i.i, %_9.i.i
  %_8.i13.i = bitcast double %rounded.i.i to i64
  %_7.i14.i = trunc i64 %_8.i13.i to i32
  %_10.i15.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_11.i.i, double noundef %_7.i.i.9.i, double noundef %rest1.i.i) #4, !noalias !36
  %_6.i.i = fadd double %rest.i.i, 1.000000e+00
  %_8.i16.i = fadd double %_6.i.i, -1.000000e+00
  %_7.i17.i = fsub double %rest.i.i, %_8.i16.i
  %_9.i18.i = fadd double %_7.i17.i, %_10.i15.i
  %_2.i.i = fadd double %_6.i.i, %_9.i18.i
  %_10.i19.i = ashr i32 %_7.i14.i, 1
  %_17.i.i = shl i32 %_10.i19.i, 20
  %_15.i.i = add i32 %_17.i.i, 1072693248
  %_12.i.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_15.i.i) #4, !noalias !42
  %_11.i20.i = fmul double %_12.i.i, %_2.i.i
  %_14.i.i = sub i32 %_7.i14.i, %_10.i19.i
  %_20.i.i = shl i32 %_14.i.i, 20
  %_18.i.i = add i32 %_20.i.i, 1072693248
  %_13.i.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_18.i.i) #4, !noalias !42
  %_0.i.i = fmul double %_13.i.i, %_11.i20.i
  %far.i = fsub double 1.000000e+00, %_0.i.i
  %_13.i = fcmp oge double %0, 1.000000e+00
  %3 = tail call double @llvm.copysign.f64(double %far.i, double %x)
  %4 = select i1 %_13.i, double %3, double %near.i, !unpredictable !2
  ret double %4
}

; Function Attrs: nounwind
define noundef float @warpfold_erf_precise_f32(float noundef %x) unnamed_addr #0 {
start:
  %_3 = fpext float %x to double
  %_4.i = fmul double %_3, %_3
  %_7.i12.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3DD0579A87DF7F0F, double noundef %_4.i, double noundef 0xBE1386ABFB76E7AD) #4, !noalias !45
  %_7.i12.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i12.i, double noundef %_4.i, double noundef 0x3E4F7A411C221EFA) #4, !noalias !45
  %_7.i12.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i12.1.i, double noundef %_4.i, double noundef 0xBE85F1D36B604790) #4, !noalias !45
  %_7.i12.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i12.2.i, double noundef %_4.i, double noundef 0x3EBB9DEF19C33012) #4, !noalias !45
  %_7.i12.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i12.3.i, double noundef %_4.i, double noundef 0xBEEF4D1DF3920CBA) #4, !noalias !45
  %_7.i12.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i12.4.i, double noundef %_4.i, double noundef 0x3F1F9A321A11B127) #4, !noalias !45
  %_7.i12.6.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i12.5.i, double noundef %_4.i, double noundef 0xBF4C02DB3D8ED056) #4, !noalias !45
  %_7.i12.7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i12.6.i, double noundef %_4.i, double noundef 0x3F7565BCD0DB02D5) #4, !noalias !45
  %_7.i12.8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i12.7.i, double noundef %_4.i, double noundef 0xBF9B82CE3128499C) #4, !noalias !45
  %_7.i12.9.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i12.8.i, double noundef %_4.i, double noundef 0x3FBCE2F21A042B20) #4, !noalias !45
  %_7.i12.10.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i12.9.i, double noundef %_4.i, double noundef 0xBFD812746B0379E6) #4, !noalias !45
  %_7.i12.11.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i12.10.i, double noundef %_4.i, double noundef 0x3FC06EBA8214DB69) #4, !noalias !45
  %near.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_3, double noundef %_7.i12.11.i, double noundef %_3) #4
  %0 = tail call double @llvm.fabs.f64(double %_3)
  %_6.i = fadd double %0, -1.000000e+00
  %_16.i = fcmp olt double %_6.i, 0.000000e+00
  %_18.i = fcmp ogt double %_6.i, 5.000000e+00
  %1 = select i1 %_18.i, double 5.000000e+00, double %_6.i, !unpredictable !2
  %2 = select i1 %_16.i, double 0.000000e+00, double %1, !unpredictable !2
  %_7.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3D7128284273C5A2, double noundef %2, double noundef 0xBDBE2239616FCF81) #4, !noalias !48
  %_7.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i, double noundef %2, double noundef 0x3DF857DC85209243) #4, !noalias !48
  %_7.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.1.i, double noundef %2, double noundef 0xBE27E37DDB1D7A54) #4, !noalias !48
  %_7.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.2.i, double noundef %2, double noundef 0x3E4F518EE598D3E6) #4, !noalias !48
  %_7.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.3.i, double noundef %2, double noundef 0xBE6B731438B5B64F) #4, !noalias !48
  %_7.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.4.i, double noundef %2, double noundef 0x3E79B1B3213D1FDC) #4, !noalias !48
  %_7.i.6.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.5.i, double noundef %2, double noundef 0x3E838A4CE356AE3A) #4, !noalias !48
  %_7.i.7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.6.i, double noundef %2, double noundef 0xBEC14DB7A3C1CB87) #4, !noalias !48
  %_7.i.8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.7.i, double noundef %2, double noundef 0x3EE4280927EB292C) #4, !noalias !48
  %_7.i.9.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.8.i, double noundef %2, double noundef 0xBEFC7ADAA4DA4EBF) #4, !noalias !48
  %_7.i.10.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.9.i, double noundef %2, double noundef 0x3EFB8E140C73252E) #4, !noalias !48
  %_7.i.11.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.10.i, double noundef %2, double noundef 0x3F2F1B37029562C4) #4, !noalias !48
  %_7.i.12.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.11.i, double noundef %2, double noundef 0xBF6033F655E3D28E) #4, !noalias !48
  %_7.i.13.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.12.i, double noundef %2, double noundef 0x3F848C9D3E87FD77) #4, !noalias !48
  %_7.i.14.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.13.i, double noundef %2, double noundef 0xBFA5477F09BF704E) #4, !noalias !48
  %_7.i.15.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.14.i, double noundef %2, double noundef 0xBFEAFABC11A29668) #4, !noalias !48
  %_7.i.16.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.15.i, double noundef %2, double noundef 0xC0051C9B0006C236) #4, !noalias !48
  %_7.i.17.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.16.i, double noundef %2, double noundef 0xBFFD97FBF27AA2A1) #4, !noalias !48
  %rounded.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.17.i, double noundef 0x3FF71547652B82FE, double noundef 0x4338000000000000) #4, !noalias !51
  %count.i.i = fsub double 0x4338000000000000, %rounded.i.i
  %rest.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0x3FE62E42FEFA39EF, double noundef %_7.i.17.i) #4, !noalias !51
  %rest1.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0x3C7ABC9E3B39803F, double noundef 0.000000e+00) #4, !noalias !51
  %_9.i.i = fadd double %rest.i.i, %rest1.i.i
  %_7.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3E21EE8913488113, double noundef %_9.i.i, double noundef 0x3E5AF5F0597B0266) #4, !noalias !54
  %_7.i.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i, double noundef %_9.i.i, double noundef 0x3E927E5366781DA7) #4, !noalias !54
  %_7.i.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.1.i, double noundef %_9.i.i, double noundef 0x3EC71DDF83299B88) #4, !noalias !54
  %_7.i.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.2.i, double noundef %_9.i.i, double noundef 0x3EFA01A017B8BB36) #4, !noalias !54
  %_7.i.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.3.i, double noundef %_9.i.i, double noundef 0x3F2A01A01AFEF285) #4, !noalias !54
  %_7.i.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.4.i, double noundef %_9.i.i, double noundef 0x3F56C16C16C1F19C) #4, !noalias !54
  %_7.i.i.6.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.5.i, double noundef %_9.i.i, double noundef 0x3F8111111110F69D) #4, !noalias !54
  %_7.i.i.7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.6.i, double noundef %_9.i.i, double noundef 0x3FA555555555553E) #4, !noalias !54
  %_7.i.i.8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.7.i, double noundef %_9.i.i, double noundef 0x3FC5555555555559) #4, !noalias !54
  %_7.i.i.9.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.8.i, double noundef %_9.i.i, double noundef 5.000000e-01) #4, !noalias !54
  %_11.i.i = fmul double %_9.i.i, %_9.i.i
  %_8.i13.i = bitcast double %rounded.i.i to i64
  %_7.i14.i = trunc i64 %_8.i13.i to i32
  %_10.i15.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_11.i.i, double noundef %_7.i.i.9.i, double noundef %rest1.i.i) #4, !noalias !51
  %_6.i.i = fadd double %rest.i.i, 1.000000e+00
  %_8.i16.i = fadd double %_6.i.i, -1.000000e+00
  %_7.i17.i = fsub double %rest.i.i, %_8.i16.i
  %_9.i18.i = fadd double %_7.i17.i, %_10.i15.i
  %_2.i.i = fadd double %_6.i.i, %_9.i18.i
  %_10.i19.i = ashr i32 %_7.i14.i, 1
  %_17.i.i = shl i32 %_10.i19.i, 20
  %_15.i.i = add i32 %_17.i.i, 1072693248
  %_12.i.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_15.i.i) #4, !noalias !57
  %_11.i20.i = fmul double %_12.i.i, %_2.i.i
  %_14.i.i = sub i32 %_7.i14.i, %_10.i19.i
  %_20.i.i = shl i32 %_14.i.i, 20
  %_18.i.i = add i32 %_20.i.i, 1072693248
  %_13.i.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_18.i.i) #4, !noalias !57
  %_0.i.i = fmul double %_13.i.i, %_11.i20.i
  %far.i = fsub double 1.000000e+00, %_0.i.i
  %_13.i = fcmp oge double %0, 1.000000e+00
  %3 = tail call double @llvm.copysign.f64(double %far.i, double %_3)
  %4 = select i1 %_13.i, double %3, double %near.i, !unpredictable !2
  %_0 = fptrunc double %4 to float
  ret float %_0
}

; Function Attrs: nounwind
define noundef float @warpfold_exp2_f32(float noundef %x) unnamed_addr #0 {
start:
  %_0 = tail call noundef float @warpfold_primitive_ex2_approx(float noundef %x) #4
  ret float %_0
}

; Function Attrs: nounwind
define noundef double @warpfold_exp2_f64(double noundef %x) unnamed_addr #0 {
start:
  %_10.i = fcmp olt double %x, 0xC090E815CA995E71
  %_12.i = fcmp ogt double %x, 0x4090E815CA995E71
  %0 = select i1 %_12.i, double 0x4090E815CA995E71, double %x, !unpredictable !2
  %1 = select i1 %_10.i, double 0xC090E815CA995E71, double %0, !unpredictable !2
  %rounded.i = fadd double %1, 0x4338000000000000
  %_9.i = fadd double %rounded.i, 0xC338000000000000
  %_8.i = fsub double %1, %_9.i
  %_14.i = fmul double %_8.i, 0x3FE62E42FEFA39EF
  %_16.i = fneg double %_14.i
  %_15.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3FE62E42FEFA39EF, double noundef %_8.i, double noundef %_16.i) #4
  %_13.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3C7ABC9E3B39803F, double noundef %_8.i, double noundef %_15.i) #4
  %_17.i = fadd double %_14.i, %_13.i
  %_7.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3E21EE8913488113, double noundef %_17.i, double noundef 0x3E5AF5F0597B0266) #4, !noalias !60
  %_7.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i, double noundef %_17.i, double noundef 0x3E927E5366781DA7) #4, !noalias !60
  %_7.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.1.i, double noundef %_17.i, double noundef 0x3EC71DDF83299B88) #4, !noalias !60
  %_7.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.2.i, double noundef %_17.i, double noundef 0x3EFA01A017B8BB36) #4, !noalias !60
  %_7.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.3.i, double noundef %_17.i, double noundef 0x3F2A01A01AFEF285) #4, !noalias !60
  %_7.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.4.i, double noundef %_17.i, double noundef 0x3F56C16C16C1F19C) #4, !noalias !60
  %_7.i.6.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.5.i, double noundef %_17.i, double noundef 0x3F8111111110F69D) #4, !noalias !60
  %_7.i.7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.6.i, double noundef %_17.i, double noundef 0x3FA555555555553E) #4, !noalias !60
  %_7.i.8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.7.i, double noundef %_17.i, double noundef 0x3FC5555555555559) #4, !noalias !60
  %_7.i.9.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.8.i, double noundef %_17.i, double noundef 5.000000e-01) #4, !noalias !60
  %_19.i = fmul double %_17.i, %_17.i
  %_7.i = bitcast double %rounded.i to i64
  %_6.i = trunc i64 %_7.i to i32
  %_18.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_19.i, double noundef %_7.i.9.i, double noundef %_13.i) #4
  %_6.i.i = fadd double %_14.i, 1.000000e+00
  %_8.i2.i = fadd double %_6.i.i, -1.000000e+00
  %_7.i3.i = fsub double %_14.i, %_8.i2.i
  %_9.i.i = fadd double %_7.i3.i, %_18.i
  %_2.i.i = fadd double %_6.i.i, %_9.i.i
  %_10.i4.i = ashr i32 %_6.i, 1
  %_17.i.i = shl i32 %_10.i4.i, 20
  %_15.i.i = add i32 %_17.i.i, 1072693248
  %_12.i.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_15.i.i) #4, !noalias !63
  %_11.i.i = fmul double %_12.i.i, %_2.i.i
  %_14.i.i = sub i32 %_6.i, %_10.i4.i
  %_20.i.i = shl i32 %_14.i.i, 20
  %_18.i.i = add i32 %_20.i.i, 1072693248
  %_13.i.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_18.i.i) #4, !noalias !63
  %_0.i.i = fmul double %_13.i.i, %_11.i.i
  ret double %_0.i.i
}

; Function Attrs: nounwind
define noundef float @warpfold_exp2_precise_f32(float noundef %x) unnamed_addr #0 {
start:
  %_3 = fpext float %x to double
  %_10.i = fcmp olt double %_3, 0xC090E815CA995E71
  %_12.i = fcmp ogt double %_3, 0x4090E815CA995E71
  %0 = select i1 %_12.i, double 0x4090E815CA995E71, double %_3, !unpredictable !2
  %1 = select i1 %_10.i, double 0xC090E815CA995E71, double %0, !unpredictable !2
  %rounded.i = fadd double %1, 0x4338000000000000
  %_9.i = fadd double %rounded.i, 0xC338000000000000
  %_8.i = fsub double %1, %_9.i
  %_14.i = fmul double %_8.i, 0x3FE62E42FEFA39EF
  %_16.i = fneg double %_14.i
  %_15.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3FE62E42FEFA39EF, double noundef %_8.i, double noundef %_16.i) #4
  %_13.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3C7ABC9E3B39803F, double noundef %_8.i, double noundef %_15.i) #4
  %_17.i = fadd double %_14.i, %_13.i
  %_7.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3E21EE8913488113, double noundef %_17.i, double noundef 0x3E5AF5F0597B0266) #4, !noalias !66
  %_7.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i, double noundef %_17.i, double noundef 0x3E927E5366781DA7) #4, !noalias !66
  %_7.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.1.i, double noundef %_17.i, double noundef 0x3EC71DDF83299B88) #4, !noalias !66
  %_7.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.2.i, double noundef %_17.i, double noundef 0x3EFA01A017B8BB36) #4, !noalias !66
  %_7.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.3.i, double noundef %_17.i, double noundef 0x3F2A01A01AFEF285) #4, !noalias !66
  %_7.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.4.i, double noundef %_17.i, double noundef 0x3F56C16C16C1F19C) #4, !noalias !66
  %_7.i.6.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.5.i, double noundef %_17.i, double noundef 0x3F8111111110F69D) #4, !noalias !66
  %_7.i.7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.6.i, double noundef %_17.i, double noundef 0x3FA555555555553E) #4, !noalias !66
  %_7.i.8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.7.i, double noundef %_17.i, double noundef 0x3FC5555555555559) #4, !noalias !66
  %_7.i.9.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.8.i, double noundef %_17.i, double noundef 5.000000e-01) #4, !noalias !66
  %_19.i = fmul double %_17.i, %_17.i
  %_7.i = bitcast double %rounded.i to i64
  %_6.i = trunc i64 %_7.i to i32
  %_18.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_19.i, double noundef %_7.i.9.i, double noundef %_13.i) #4
  %_6.i.i = fadd double %_14.i, 1.000000e+00
  %_8.i2.i = fadd double %_6.i.i, -1.000000e+00
  %_7.i3.i = fsub double %_14.i, %_8.i2.i
  %_9.i.i = fadd double %_7.i3.i, %_18.i
  %_2.i.i = fadd double %_6.i.i, %_9.i.i
  %_10.i4.i = ashr i32 %_6.i, 1
  %_17.i.i = shl i32 %_10.i4.i, 20
  %_15.i.i = add i32 %_17.i.i, 1072693248
  %_12.i.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_15.i.i) #4, !noalias !69
  %_11.i.i = fmul double %_12.i.i, %_2.i.i
  %_14.i.i = sub i32 %_6.i, %_10.i4.i
  %_20.i.i = shl i32 %_14.i.i, 20
  %_18.i.i = add i32 %_20.i.i, 1072693248
  %_13.i.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_18.i.i) #4, !noalias !69
  %_0.i.i = fmul double %_13.i.i, %_11.i.i
  %_0 = fptrunc double %_0.i.i to float
  ret float %_0
}

; Function Attrs: nounwind
define noundef float @warpfold_exp_f32(float noundef %x) unnamed_addr #0 {
start:
  %_2 = fmul float %x, 0x3FF7154760000000
  %_0 = tail call noundef float @warpfold_primitive_ex2_approx(float noundef %_2) #4
  ret float %_0
}

; Function Attrs: nounwind
define noundef double @warpfold_exp_f64(double noundef %x) unnamed_addr #0 {
start:
  %low.i = tail call noundef i32 @warpfold_primitive_low_half(double noundef %x) #4
  %high.i = tail call noundef i32 @warpfold_primitive_high_half(double noundef %x) #4
  %0 = tail call double @llvm.fabs.f64(double %x)
  %_5.i = fcmp ogt double %0, 7.500000e+02
  %1 = select i1 %_5.i, i32 1082617856, i32 %high.i, !unpredictable !2
  %_9.i = and i32 %high.i, -2147483648
  %_8.i = or i32 %1, %_9.i
  %x1.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef %low.i, i32 noundef %_8.i) #4
  %_5.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %x1.i, double noundef 0x3FF71547652B82FE, double noundef 0x4338000000000000) #4, !noalias !72
  %_4.i.i = bitcast double %_5.i.i to i64
  %exponent.i.i = trunc i64 %_4.i.i to i32
  %count.i.i = sitofp i32 %exponent.i.i to double
  %_8.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0xBFE62E42FEFA39EF, double noundef %x1.i) #4, !noalias !72
  %rest.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0xBC7ABC9E3B39803F, double noundef %_8.i.i) #4, !noalias !72
  %_7.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3E5AF3924BE99A57, double noundef %rest.i.i, double noundef 0x3E92891E963AB1F9) #4, !noalias !75
  %_7.i.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i, double noundef %rest.i.i, double noundef 0x3EC71DE0D7A972EF) #4, !noalias !75
  %_7.i.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.1.i, double noundef %rest.i.i, double noundef 0x3EFA019B8B8F8697) #4, !noalias !75
  %_7.i.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.2.i, double noundef %rest.i.i, double noundef 0x3F2A01A01A7D176D) #4, !noalias !75
  %_7.i.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.3.i, double noundef %rest.i.i, double noundef 0x3F56C16C178A18C1) #4, !noalias !75
  %_7.i.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.4.i, double noundef %rest.i.i, double noundef 0x3F811111111109A2) #4, !noalias !75
  %_7.i.i.6.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.5.i, double noundef %rest.i.i, double noundef 0x3FA5555555553D2B) #4, !noalias !75
  %_7.i.i.7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.6.i, double noundef %rest.i.i, double noundef 0x3FC5555555555556) #4, !noalias !75
  %_7.i.i.8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.7.i, double noundef %rest.i.i, double noundef 0x3FE0000000000001) #4, !noalias !75
  %_9.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %rest.i.i, double noundef %_7.i.i.8.i, double noundef 1.000000e+00) #4, !noalias !72
  %half.i = ashr i32 %exponent.i.i, 1
  %_16.i = tail call noundef i32 @warpfold_primitive_low_half(double noundef %_9.i.i) #4
  %_18.i = tail call noundef i32 @warpfold_primitive_high_half(double noundef %_9.i.i) #4
  %_19.i = shl i32 %half.i, 20
  %_17.i = add i32 %_18.i, %_19.i
  %series2.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef %_16.i, i32 noundef %_17.i) #4
  %_25.i = add i32 %_19.i, 1072693248
  %_22.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_25.i) #4
  %_21.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %rest.i.i, double noundef %series2.i, double noundef %_22.i) #4
  %_24.i = sub i32 %exponent.i.i, %half.i
  %_30.i = shl i32 %_24.i, 20
  %_28.i = add i32 %_30.i, 1072693248
  %_23.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_28.i) #4
  %_0.i = fmul double %_21.i, %_23.i
  ret double %_0.i
}

; Function Attrs: nounwind
define noundef float @warpfold_exp_precise_f32(float noundef %x) unnamed_addr #0 {
start:
  %_3 = fpext float %x to double
  %low.i = tail call noundef i32 @warpfold_primitive_low_half(double noundef %_3) #4
  %high.i = tail call noundef i32 @warpfold_primitive_high_half(double noundef %_3) #4
  %0 = tail call double @llvm.fabs.f64(double %_3)
  %_5.i = fcmp ogt double %0, 7.500000e+02
  %1 = select i1 %_5.i, i32 1082617856, i32 %high.i, !unpredictable !2
  %_9.i = and i32 %high.i, -2147483648
  %_8.i = or i32 %1, %_9.i
  %x1.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef %low.i, i32 noundef %_8.i) #4
  %_5.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %x1.i, double noundef 0x3FF71547652B82FE, double noundef 0x4338000000000000) #4, !noalias !78
  %_4.i.i = bitcast double %_5.i.i to i64
  %exponent.i.i = trunc i64 %_4.i.i to i32
  %count.i.i = sitofp i32 %exponent.i.i to double
  %_8.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0xBFE62E42FEFA39EF, double noundef %x1.i) #4, !noalias !78
  %rest.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0xBC7ABC9E3B39803F, double noundef %_8.i.i) #4, !noalias !78
  %_7.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3E5AF3924BE99A57, double noundef %rest.i.i, double noundef 0x3E92891E963AB1F9) #4, !noalias !81
  %_7.i.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i, double noundef %rest.i.i, double noundef 0x3EC71DE0D7A972EF) #4, !noalias !81
  %_7.i.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.1.i, double noundef %rest.i.i, double noundef 0x3EFA019B8B8F8697) #4, !noalias !81
  %_7.i.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.2.i, double noundef %rest.i.i, double noundef 0x3F2A01A01A7D176D) #4, !noalias !81
  %_7.i.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.3.i, double noundef %rest.i.i, double noundef 0x3F56C16C178A18C1) #4, !noalias !81
  %_7.i.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.4.i, double noundef %rest.i.i, double noundef 0x3F811111111109A2) #4, !noalias !81
  %_7.i.i.6.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.5.i, double noundef %rest.i.i, double noundef 0x3FA5555555553D2B) #4, !noalias !81
  %_7.i.i.7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.6.i, double noundef %rest.i.i, double noundef 0x3FC5555555555556) #4, !noalias !81
  %_7.i.i.8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.7.i, double noundef %rest.i.i, double noundef 0x3FE0000000000001) #4, !noalias !81
  %_9.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %rest.i.i, double noundef %_7.i.i.8.i, double noundef 1.000000e+00) #4, !noalias !78
  %half.i = ashr i32 %exponent.i.i, 1
  %_16.i = tail call noundef i32 @warpfold_primitive_low_half(double noundef %_9.i.i) #4
  %_18.i = tail call noundef i32 @warpfold_primitive_high_half(double noundef %_9.i.i) #4
  %_19.i = shl i32 %half.i, 20
  %_17.i = add i32 %_18.i, %_19.i
  %series2.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef %_16.i, i32 noundef %_17.i) #4
  %_25.i = add i32 %_19.i, 1072693248
  %_22.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_25.i) #4
  %_21.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %rest.i.i, double noundef %series2.i, double noundef %_22.i) #4
  %_24.i = sub i32 %exponent.i.i, %half.i
  %_30.i = shl i32 %_24.i, 20
  %_28.i = add i32 %_30.i, 1072693248
  %_23.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_28.i) #4
  %_0.i = fmul double %_21.i, %_23.i
  %_0 = fptrunc double %_0.i to float
  ret float %_0
}

; Function Attrs: nounwind
define noundef float @warpfold_expm1_f32(float noundef %x) unnamed_addr #0 {
start:
  %_7.i.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef 0x3F2A065660000000, float noundef %x, float noundef 0x3F571935C0000000) #4, !noalias !84
  %_7.i.1.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_7.i.i, float noundef %x, float noundef 0x3F811191C0000000) #4, !noalias !84
  %_7.i.2.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_7.i.1.i, float noundef %x, float noundef 0x3FA554AFA0000000) #4, !noalias !84
  %_7.i.3.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_7.i.2.i, float noundef %x, float noundef 0x3FC55553A0000000) #4, !noalias !84
  %_7.i.4.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_7.i.3.i, float noundef %x, float noundef 0x3FE00000A0000000) #4, !noalias !84
  %0 = tail call float @llvm.fabs.f32(float %x)
  %_2.i = fcmp olt float %0, 0x3FE6666660000000
  %_5.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %x, float noundef %_7.i.4.i, float noundef 1.000000e+00) #4
  %_4.i = fmul float %x, %_5.i
  %_9.i = fmul float %x, 0x3FF7154760000000
  %_8.i = tail call noundef float @warpfold_primitive_ex2_approx(float noundef %_9.i) #4
  %_7.i = fadd float %_8.i, -1.000000e+00
  %1 = select i1 %_2.i, float %_4.i, float %_7.i, !unpredictable !2
  ret float %1
}

; Function Attrs: nounwind
define noundef double @warpfold_expm1_f64(double noundef %x) unnamed_addr #0 {
start:
  %_7.i = fcmp olt double %x, -4.000000e+01
  %_9.i = fcmp ogt double %x, 7.500000e+02
  %0 = select i1 %_9.i, double 7.500000e+02, double %x, !unpredictable !2
  %1 = select i1 %_7.i, double -4.000000e+01, double %0, !unpredictable !2
  %rounded.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %1, double noundef 0x3FF71547652B82FE, double noundef 0x4338000000000000) #4, !noalias !87
  %count.i.i = fsub double 0x4338000000000000, %rounded.i.i
  %rest.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0x3FE62E42FEFA39EF, double noundef %1) #4, !noalias !87
  %rest1.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0x3C7ABC9E3B39803F, double noundef 0.000000e+00) #4, !noalias !87
  %_9.i.i = fadd double %rest.i.i, %rest1.i.i
  %_7.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3E21EE8913488113, double noundef %_9.i.i, double noundef 0x3E5AF5F0597B0266) #4, !noalias !90
  %_7.i.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i, double noundef %_9.i.i, double noundef 0x3E927E5366781DA7) #4, !noalias !90
  %_7.i.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.1.i, double noundef %_9.i.i, double noundef 0x3EC71DDF83299B88) #4, !noalias !90
  %_7.i.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.2.i, double noundef %_9.i.i, double noundef 0x3EFA01A017B8BB36) #4, !noalias !90
  %_7.i.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.3.i, double noundef %_9.i.i, double noundef 0x3F2A01A01AFEF285) #4, !noalias !90
  %_7.i.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.4.i, double noundef %_9.i.i, double noundef 0x3F56C16C16C1F19C) #4, !noalias !90
  %_7.i.i.6.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.5.i, double noundef %_9.i.i, double noundef 0x3F8111111110F69D) #4, !noalias !90
  %_7.i.i.7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.6.i, double noundef %_9.i.i, double noundef 0x3FA555555555553E) #4, !noalias !90
  %_7.i.i.8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.7.i, double noundef %_9.i.i, double noundef 0x3FC5555555555559) #4, !noalias !90
  %_7.i.i.9.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.8.i, double noundef %_9.i.i, double noundef 5.000000e-01) #4, !noalias !90
  %_11.i.i = fmul double %_9.i.i, %_9.i.i
  %_8.i.i = bitcast double %rounded.i.i to i64
  %_7.i.i = trunc i64 %_8.i.i to i32
  %_10.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_11.i.i, double noundef %_7.i.i.9.i, double noundef %rest1.i.i) #4, !noalias !87
  %spec.store.select.i = tail call i32 @llvm.smin.i32(i32 %_7.i.i, i32 64)
  %2 = shl i32 %spec.store.select.i, 20
  %_15.i = sub i32 1072693248, %2
  %_11.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_15.i) #4
  %_10.i = fsub double 1.000000e+00, %_11.i
  %_18.i = fadd double %rest.i.i, %_10.i
  %_19.i = fsub double %_18.i, %rest.i.i
  %_22.i = fsub double %_18.i, %_19.i
  %_21.i = fsub double %rest.i.i, %_22.i
  %_23.i = fsub double %_10.i, %_19.i
  %_20.i = fadd double %_23.i, %_21.i
  %_24.i = fadd double %_10.i.i, %_20.i
  %_5.i = fadd double %_18.i, %_24.i
  %_27.i = ashr i32 %_7.i.i, 1
  %_34.i = shl i32 %_27.i, 20
  %_32.i = add i32 %_34.i, 1072693248
  %_29.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_32.i) #4
  %_28.i = fmul double %_29.i, %_5.i
  %_31.i = sub i32 %_7.i.i, %_27.i
  %_37.i = shl i32 %_31.i, 20
  %_35.i = add i32 %_37.i, 1072693248
  %_30.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_35.i) #4
  %_4.i = fmul double %_30.i, %_28.i
  %3 = tail call noundef double @llvm.copysign.f64(double %_4.i, double %x)
  ret double %3
}

; Function Attrs: nounwind
define noundef float @warpfold_expm1_precise_f32(float noundef %x) unnamed_addr #0 {
start:
  %_3 = fpext float %x to double
  %_7.i = fcmp olt float %x, -4.000000e+01
  %_9.i = fcmp ogt double %_3, 7.500000e+02
  %0 = select i1 %_9.i, double 7.500000e+02, double %_3, !unpredictable !2
  %1 = select i1 %_7.i, double -4.000000e+01, double %0, !unpredictable !2
  %rounded.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %1, double noundef 0x3FF71547652B82FE, double noundef 0x4338000000000000) #4, !noalias !93
  %count.i.i = fsub double 0x4338000000000000, %rounded.i.i
  %rest.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0x3FE62E42FEFA39EF, double noundef %1) #4, !noalias !93
  %rest1.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0x3C7ABC9E3B39803F, double noundef 0.000000e+00) #4, !noalias !93
  %_9.i.i = fadd double %rest.i.i, %rest1.i.i
  %_7.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3E21EE8913488113, double noundef %_9.i.i, double noundef 0x3E5AF5F0597B0266) #4, !noalias !96
  %_7.i.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i, double noundef %_9.i.i, double noundef 0x3E927E5366781DA7) #4, !noalias !96
  %_7.i.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.1.i, double noundef %_9.i.i, double noundef 0x3EC71DDF83299B88) #4, !noalias !96
  %_7.i.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.2.i, double noundef %_9.i.i, double noundef 0x3EFA01A017B8BB36) #4, !noalias !96
  %_7.i.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.3.i, double noundef %_9.i.i, double noundef 0x3F2A01A01AFEF285) #4, !noalias !96
  %_7.i.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.4.i, double noundef %_9.i.i, double noundef 0x3F56C16C16C1F19C) #4, !noalias !96
  %_7.i.i.6.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.5.i, double noundef %_9.i.i, double noundef 0x3F8111111110F69D) #4, !noalias !96
  %_7.i.i.7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.6.i, double noundef %_9.i.i, double noundef 0x3FA555555555553E) #4, !noalias !96
  %_7.i.i.8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.7.i, double noundef %_9.i.i, double noundef 0x3FC5555555555559) #4, !noalias !96
  %_7.i.i.9.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.8.i, double noundef %_9.i.i, double noundef 5.000000e-01) #4, !noalias !96
  %_11.i.i = fmul double %_9.i.i, %_9.i.i
  %_8.i.i = bitcast double %rounded.i.i to i64
  %_7.i.i = trunc i64 %_8.i.i to i32
  %_10.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_11.i.i, double noundef %_7.i.i.9.i, double noundef %rest1.i.i) #4, !noalias !93
  %spec.store.select.i = tail call i32 @llvm.smin.i32(i32 %_7.i.i, i32 64)
  %2 = shl i32 %spec.store.select.i, 20
  %_15.i = sub i32 1072693248, %2
  %_11.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_15.i) #4
  %_10.i = fsub double 1.000000e+00, %_11.i
  %_18.i = fadd double %rest.i.i, %_10.i
  %_19.i = fsub double %_18.i, %rest.i.i
  %_22.i = fsub double %_18.i, %_19.i
  %_21.i = fsub double %rest.i.i, %_22.i
  %_23.i = fsub double %_10.i, %_19.i
  %_20.i = fadd double %_23.i, %_21.i
  %_24.i = fadd double %_10.i.i, %_20.i
  %_5.i = fadd double %_18.i, %_24.i
  %_27.i = ashr i32 %_7.i.i, 1
  %_34.i = shl i32 %_27.i, 20
  %_32.i = add i32 %_34.i, 1072693248
  %_29.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_32.i) #4
  %_28.i = fmul double %_29.i, %_5.i
  %_31.i = sub i32 %_7.i.i, %_27.i
  %_37.i = shl i32 %_31.i, 20
  %_35.i = add i32 %_37.i, 1072693248
  %_30.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_35.i) #4
  %_4.i = fmul double %_30.i, %_28.i
  %3 = tail call noundef double @llvm.copysign.f64(double %_4.i, double %_3)
  %_0 = fptrunc double %3 to float
  ret float %_0
}

; Function Attrs: nounwind
define noundef float @warpfold_log1p_f32(float noundef %x) unnamed_addr #0 {
start:
  %_4.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %x, float noundef 5.000000e-01, float noundef 1.000000e+00) #4
  %_3.i = tail call noundef float @warpfold_primitive_rcp_approx(float noundef %_4.i) #4
  %_2.i = fmul float %x, %_3.i
  %_5.i = fmul float %_2.i, %_2.i
  %_7.i.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef 0x3F41EFAAA0000000, float noundef %_5.i, float noundef 0x3F61EB5A60000000) #4, !noalias !99
  %_7.i.i.1 = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_7.i.i, float noundef %_5.i, float noundef 0x3F899D2820000000) #4, !noalias !99
  %_7.i.i.2 = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_7.i.i.1, float noundef %_5.i, float noundef 0x3FB5555000000000) #4, !noalias !99
  %_3 = fadd float %x, 1.000000e+00
  %_7 = fcmp ogt float %_3, 5.000000e-01
  %_8 = fcmp olt float %_3, 2.000000e+00
  %_2 = and i1 %_7, %_8
  %_6.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_5.i, float noundef %_7.i.i.2, float noundef 1.000000e+00) #4
  %_0.i = fmul float %_2.i, %_6.i
  %_6 = tail call noundef float @warpfold_primitive_lg2_approx(float noundef %_3) #4
  %_5 = fmul float %_6, 0x3FE62E4300000000
  %0 = select i1 %_2, float %_0.i, float %_5, !unpredictable !2
  ret float %0
}

; Function Attrs: nounwind
define noundef double @warpfold_log1p_f64(double noundef %x) unnamed_addr #0 {
start:
  %high.i = fadd double %x, 1.000000e+00
  %is_tiny.i.i = fcmp olt double %high.i, 0x10000000000000
  %_6.i.i = fmul double %high.i, 0x4350000000000000
  %0 = select i1 %is_tiny.i.i, double %_6.i.i, double %high.i, !unpredictable !2
  %_4.i.i = bitcast double %0 to i64
  %_8.i.i = add i64 %_4.i.i, -4604544271217802189
  %exponent.i.i = ashr i64 %_8.i.i, 52
  %_13.i.i = and i64 %_8.i.i, -4503599627370496
  %_12.i.i = sub i64 %_4.i.i, %_13.i.i
  %_10.i.i = bitcast i64 %_12.i.i to double
  %excess.i.i = fadd double %_10.i.i, -1.000000e+00
  %_15.i.i = fadd double %excess.i.i, 2.000000e+00
  %_4.i15.i = fptrunc double %_15.i.i to float
  %_3.i16.i = tail call noundef float @warpfold_primitive_rcp_approx(float noundef %_4.i15.i) #4, !noalias !102
  %guess.i.i = fpext float %_3.i16.i to double
  %_6.i17.i = fneg double %_15.i.i
  %shortfall.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_6.i17.i, double noundef %guess.i.i, double noundef 1.000000e+00) #4, !noalias !102
  %_7.i18.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %shortfall.i.i, double noundef %shortfall.i.i, double noundef %shortfall.i.i) #4, !noalias !102
  %_0.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %guess.i.i, double noundef %_7.i18.i, double noundef %guess.i.i) #4, !noalias !102
  %high.i.i = fmul double %excess.i.i, %_0.i.i
  %_19.i.i = fneg double %high.i.i
  %_20.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %high.i.i, double noundef -2.000000e+00, double noundef %excess.i.i) #4, !noalias !102
  %_18.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_19.i.i, double noundef %excess.i.i, double noundef %_20.i.i) #4, !noalias !102
  %_23.i.i = trunc nsw i64 %exponent.i.i to i32
  %.neg.i = select i1 %is_tiny.i.i, i32 -54, i32 0, !unpredictable !2
  %_22.i.i = add nsw i32 %.neg.i, %_23.i.i
  %_21.i.i = sitofp i32 %_22.i.i to double
  %_4.i2.i = fmul double %_21.i.i, 0x3FE62E42FEFA39EF
  %_6.i3.i = fneg double %_4.i2.i
  %_5.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3FE62E42FEFA39EF, double noundef %_21.i.i, double noundef %_6.i3.i) #4, !noalias !105
  %_3.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3C7ABC9E3B39803F, double noundef %_21.i.i, double noundef %_5.i.i) #4, !noalias !105
  %_7.i.i = fmul double %high.i.i, %high.i.i
  %_7.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3FC2F2E1A1C316A1, double noundef %_7.i.i, double noundef 0x3FC399DDF4FB8E3F) #4, !noalias !108
  %_7.i.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i, double noundef %_7.i.i, double noundef 0x3FC7466634509877) #4, !noalias !108
  %_7.i.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.1.i, double noundef %_7.i.i, double noundef 0x3FCC71C5161E5228) #4, !noalias !108
  %_7.i.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.2.i, double noundef %_7.i.i, double noundef 0x3FD24924942B2873) #4, !noalias !108
  %_7.i.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.3.i, double noundef %_7.i.i, double noundef 0x3FD999999997F102) #4, !noalias !108
  %_7.i.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.4.i, double noundef %_7.i.i, double noundef 0x3FE5555555555595) #4, !noalias !108
  %_10.i8.i = fmul double %high.i.i, %_7.i.i
  %low.i.i = fmul double %_0.i.i, %_18.i.i
  %_13.i7.i = fmul double %low.i.i, 2.000000e+00
  %_12.i6.i = fmul double %high.i.i, 2.000000e+00
  %_9.i = fadd double %high.i, -1.000000e+00
  %1 = fsub double %_9.i, %high.i
  %_11.i = fadd double %1, 1.000000e+00
  %_13.i = fsub double %x, %_9.i
  %low.i = fadd double %_13.i, %_11.i
  %_9.i.i = fmul double %_10.i8.i, %_7.i.i.5.i
  %_14.i.i = fadd double %_13.i7.i, %_9.i.i
  %_16.i.i = fadd double %_4.i2.i, %_12.i6.i
  %_17.i.i = fsub double %_16.i.i, %_4.i2.i
  %_20.i9.i = fsub double %_16.i.i, %_17.i.i
  %_19.i10.i = fsub double %_4.i2.i, %_20.i9.i
  %_21.i11.i = fsub double %_12.i6.i, %_17.i.i
  %_18.i12.i = fadd double %_21.i11.i, %_19.i10.i
  %_22.i13.i = fadd double %_3.i.i, %_18.i12.i
  %_23.i14.i = fadd double %_22.i13.i, %_14.i.i
  %_5.i = fdiv double %low.i, %high.i
  %log.i = fadd double %_5.i, %_16.i.i
  %_17.i = fsub double %log.i, %_16.i.i
  %_20.i = fsub double %log.i, %_17.i
  %_19.i = fsub double %_16.i.i, %_20.i
  %_21.i = fsub double %_5.i, %_17.i
  %_18.i = fadd double %_21.i, %_19.i
  %log1.i = fadd double %_18.i, %_23.i14.i
  %_7.i = fadd double %log.i, %log1.i
  %2 = tail call double @llvm.copysign.f64(double %_7.i, double %x)
  %_24.i = fcmp oeq double %high.i, 0.000000e+00
  %_26.i = fcmp olt double %high.i, 0.000000e+00
  %3 = select i1 %_26.i, double 0x7FF8000000000000, double %high.i, !unpredictable !2
  %4 = select i1 %_24.i, double 0xFFF0000000000000, double %3, !unpredictable !2
  %_27.i = tail call i1 @llvm.is.fpclass.f64(double %high.i, i32 384)
  %5 = select i1 %_27.i, double %2, double %4, !unpredictable !2
  ret double %5
}

; Function Attrs: nounwind
define noundef float @warpfold_log1p_precise_f32(float noundef %x) unnamed_addr #0 {
start:
  %_3 = fpext float %x to double
  %high.i = fadd double %_3, 1.000000e+00
  %is_tiny.i.i = fcmp olt double %high.i, 0x10000000000000
  %_6.i.i = fmul double %high.i, 0x4350000000000000
  %0 = select i1 %is_tiny.i.i, double %_6.i.i, double %high.i, !unpredictable !2
  %_4.i.i = bitcast double %0 to i64
  %_8.i.i = add i64 %_4.i.i, -4604544271217802189
  %exponent.i.i = ashr i64 %_8.i.i, 52
  %_13.i.i = and i64 %_8.i.i, -4503599627370496
  %_12.i.i = sub i64 %_4.i.i, %_13.i.i
  %_10.i.i = bitcast i64 %_12.i.i to double
  %excess.i.i = fadd double %_10.i.i, -1.000000e+00
  %_15.i.i = fadd double %excess.i.i, 2.000000e+00
  %_4.i15.i = fptrunc double %_15.i.i to float
  %_3.i16.i = tail call noundef float @warpfold_primitive_rcp_approx(float noundef %_4.i15.i) #4, !noalias !111
  %guess.i.i = fpext float %_3.i16.i to double
  %_6.i17.i = fneg double %_15.i.i
  %shortfall.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_6.i17.i, double noundef %guess.i.i, double noundef 1.000000e+00) #4, !noalias !111
  %_7.i18.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %shortfall.i.i, double noundef %shortfall.i.i, double noundef %shortfall.i.i) #4, !noalias !111
  %_0.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %guess.i.i, double noundef %_7.i18.i, double noundef %guess.i.i) #4, !noalias !111
  %high.i.i = fmul double %excess.i.i, %_0.i.i
  %_19.i.i = fneg double %high.i.i
  %_20.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %high.i.i, double noundef -2.000000e+00, double noundef %excess.i.i) #4, !noalias !111
  %_18.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_19.i.i, double noundef %excess.i.i, double noundef %_20.i.i) #4, !noalias !111
  %_23.i.i = trunc nsw i64 %exponent.i.i to i32
  %.neg.i = select i1 %is_tiny.i.i, i32 -54, i32 0, !unpredictable !2
  %_22.i.i = add nsw i32 %.neg.i, %_23.i.i
  %_21.i.i = sitofp i32 %_22.i.i to double
  %_4.i2.i = fmul double %_21.i.i, 0x3FE62E42FEFA39EF
  %_6.i3.i = fneg double %_4.i2.i
  %_5.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3FE62E42FEFA39EF, double noundef %_21.i.i, double noundef %_6.i3.i) #4, !noalias !114
  %_3.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3C7ABC9E3B39803F, double noundef %_21.i.i, double noundef %_5.i.i) #4, !noalias !114
  %_7.i.i = fmul double %high.i.i, %high.i.i
  %_7.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3FC2F2E1A1C316A1, double noundef %_7.i.i, double noundef 0x3FC399DDF4FB8E3F) #4, !noalias !117
  %_7.i.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i, double noundef %_7.i.i, double noundef 0x3FC7466634509877) #4, !noalias !117
  %_7.i.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.1.i, double noundef %_7.i.i, double noundef 0x3FCC71C5161E5228) #4, !noalias !117
  %_7.i.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.2.i, double noundef %_7.i.i, double noundef 0x3FD24924942B2873) #4, !noalias !117
  %_7.i.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.3.i, double noundef %_7.i.i, double noundef 0x3FD999999997F102) #4, !noalias !117
  %_7.i.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.4.i, double noundef %_7.i.i, double noundef 0x3FE5555555555595) #4, !noalias !117
  %_10.i8.i = fmul double %high.i.i, %_7.i.i
  %low.i.i = fmul double %_0.i.i, %_18.i.i
  %_13.i7.i = fmul double %low.i.i, 2.000000e+00
  %_12.i6.i = fmul double %high.i.i, 2.000000e+00
  %_9.i = fadd double %high.i, -1.000000e+00
  %1 = fsub double %_9.i, %high.i
  %_11.i = fadd double %1, 1.000000e+00
  %_13.i = fsub double %_3, %_9.i
  %low.i = fadd double %_13.i, %_11.i
  %_9.i.i = fmul double %_10.i8.i, %_7.i.i.5.i
  %_14.i.i = fadd double %_13.i7.i, %_9.i.i
  %_16.i.i = fadd double %_4.i2.i, %_12.i6.i
  %_17.i.i = fsub double %_16.i.i, %_4.i2.i
  %_20.i9.i = fsub double %_16.i.i, %_17.i.i
  %_19.i10.i = fsub double %_4.i2.i, %_20.i9.i
  %_21.i11.i = fsub double %_12.i6.i, %_17.i.i
  %_18.i12.i = fadd double %_21.i11.i, %_19.i10.i
  %_22.i13.i = fadd double %_3.i.i, %_18.i12.i
  %_23.i14.i = fadd double %_22.i13.i, %_14.i.i
  %_5.i = fdiv double %low.i, %high.i
  %log.i = fadd double %_5.i, %_16.i.i
  %_17.i = fsub double %log.i, %_16.i.i
  %_20.i = fsub double %log.i, %_17.i
  %_19.i = fsub double %_16.i.i, %_20.i
  %_21.i = fsub double %_5.i, %_17.i
  %_18.i = fadd double %_21.i, %_19.i
  %log1.i = fadd double %_18.i, %_23.i14.i
  %_7.i = fadd double %log.i, %log1.i
  %2 = tail call double @llvm.copysign.f64(double %_7.i, double %_3)
  %_24.i = fcmp oeq double %high.i, 0.000000e+00
  %_26.i = fcmp olt double %high.i, 0.000000e+00
  %3 = select i1 %_26.i, double 0x7FF8000000000000, double %high.i, !unpredictable !2
  %4 = select i1 %_24.i, double 0xFFF0000000000000, double %3, !unpredictable !2
  %_27.i = tail call i1 @llvm.is.fpclass.f64(double %high.i, i32 384)
  %5 = select i1 %_27.i, double %2, double %4, !unpredictable !2
  %_0 = fptrunc double %5 to float
  ret float %_0
}

; Function Attrs: nounwind
define noundef float @warpfold_log2_f32(float noundef %x) unnamed_addr #0 {
start:
  %_4 = fcmp olt float %x, 0x3810000000000000
  %_6 = fmul float %x, 0x4170000000000000
  %0 = select i1 %_4, float %_6, float %x, !unpredictable !2
  %_2 = tail call noundef float @warpfold_primitive_lg2_approx(float noundef %0) #4
  %_3 = fadd float %_2, -2.400000e+01
  %1 = select i1 %_4, float %_3, float %_2, !unpredictable !2
  ret float %1
}

; Function Attrs: nounwind
define noundef double @warpfold_log2_f64(double noundef %x) unnamed_addr #0 {
start:
  %is_tiny.i.i = fcmp olt double %x, 0x10000000000000
  %_6.i.i = fmul double %x, 0x4350000000000000
  %0 = select i1 %is_tiny.i.i, double %_6.i.i, double %x, !unpredictable !2
  %_4.i.i = bitcast double %0 to i64
  %_8.i1.i = add i64 %_4.i.i, -4604544271217802189
  %_13.i.i = and i64 %_8.i1.i, -4503599627370496
  %_12.i.i = sub i64 %_4.i.i, %_13.i.i
  %_10.i2.i = bitcast i64 %_12.i.i to double
  %excess.i.i = fadd double %_10.i2.i, -1.000000e+00
  %_15.i.i = fadd double %excess.i.i, 2.000000e+00
  %_4.i3.i = fptrunc double %_15.i.i to float
  %_3.i.i = tail call noundef float @warpfold_primitive_rcp_approx(float noundef %_4.i3.i) #4, !noalias !120
  %guess.i.i = fpext float %_3.i.i to double
  %_6.i4.i = fneg double %_15.i.i
  %shortfall.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_6.i4.i, double noundef %guess.i.i, double noundef 1.000000e+00) #4, !noalias !120
  %_7.i5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %shortfall.i.i, double noundef %shortfall.i.i, double noundef %shortfall.i.i) #4, !noalias !120
  %_0.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %guess.i.i, double noundef %_7.i5.i, double noundef %guess.i.i) #4, !noalias !120
  %high.i.i = fmul double %excess.i.i, %_0.i.i
  %_19.i.i = fneg double %high.i.i
  %_20.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %high.i.i, double noundef -2.000000e+00, double noundef %excess.i.i) #4, !noalias !120
  %_18.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_19.i.i, double noundef %excess.i.i, double noundef %_20.i.i) #4, !noalias !120
  %_7.i = fmul double %high.i.i, %high.i.i
  %_7.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3FC2F2E1A1C316A1, double noundef %_7.i, double noundef 0x3FC399DDF4FB8E3F) #4, !noalias !123
  %_7.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i, double noundef %_7.i, double noundef 0x3FC7466634509877) #4, !noalias !123
  %_7.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.1.i, double noundef %_7.i, double noundef 0x3FCC71C5161E5228) #4, !noalias !123
  %_7.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.2.i, double noundef %_7.i, double noundef 0x3FD24924942B2873) #4, !noalias !123
  %_7.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.3.i, double noundef %_7.i, double noundef 0x3FD999999997F102) #4, !noalias !123
  %_7.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.4.i, double noundef %_7.i, double noundef 0x3FE5555555555595) #4, !noalias !123
  %_10.i = fmul double %high.i.i, %_7.i
  %low.i.i = fmul double %_0.i.i, %_18.i.i
  %_13.i = fmul double %low.i.i, 2.000000e+00
  %_12.i = fmul double %high.i.i, 2.000000e+00
  %.neg.i = select i1 %is_tiny.i.i, i32 -54, i32 0, !unpredictable !2
  %exponent.i.i = ashr i64 %_8.i1.i, 52
  %_23.i.i = trunc nsw i64 %exponent.i.i to i32
  %_22.i.i = add nsw i32 %.neg.i, %_23.i.i
  %_21.i.i = sitofp i32 %_22.i.i to double
  %_9.i = fmul double %_10.i, %_7.i.5.i
  %_14.i = fadd double %_13.i, %_9.i
  %_16.i = fadd double %_12.i, %_14.i
  %_18.i = fsub double %_16.i, %_12.i
  %_17.i = fsub double %_14.i, %_18.i
  %high.i6.i = fmul double %_16.i, 0x3FF71547652B82FE
  %_9.i.i = fneg double %high.i6.i
  %_8.i7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_16.i, double noundef 0x3FF71547652B82FE, double noundef %_9.i.i) #4
  %low.i8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_17.i, double noundef 0x3FF71547652B82FE, double noundef %_8.i7.i) #4
  %_4.i9.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_16.i, double noundef 0x3C7777D0FFDA0D24, double noundef %low.i8.i) #4
  %_21.i = fadd double %high.i6.i, %_21.i.i
  %_22.i = fsub double %_21.i, %high.i6.i
  %_25.i = fsub double %_21.i, %_22.i
  %_24.i = fsub double %high.i6.i, %_25.i
  %_26.i = fsub double %_21.i.i, %_22.i
  %_23.i = fadd double %_26.i, %_24.i
  %_27.i = fadd double %_4.i9.i, %_23.i
  %_3.i = fadd double %_21.i, %_27.i
  %_29.i = fcmp oeq double %x, 0.000000e+00
  %_31.i = fcmp olt double %x, 0.000000e+00
  %1 = select i1 %_31.i, double 0x7FF8000000000000, double %x, !unpredictable !2
  %2 = select i1 %_29.i, double 0xFFF0000000000000, double %1, !unpredictable !2
  %_32.i = tail call i1 @llvm.is.fpclass.f64(double %x, i32 384)
  %3 = select i1 %_32.i, double %_3.i, double %2, !unpredictable !2
  ret double %3
}

; Function Attrs: nounwind
define noundef float @warpfold_log2_precise_f32(float noundef %x) unnamed_addr #0 {
start:
  %_3 = fpext float %x to double
  %is_tiny.i.i = fcmp olt double %_3, 0x10000000000000
  %_6.i.i = fmul double %_3, 0x4350000000000000
  %0 = select i1 %is_tiny.i.i, double %_6.i.i, double %_3, !unpredictable !2
  %_4.i.i = bitcast double %0 to i64
  %_8.i1.i = add i64 %_4.i.i, -4604544271217802189
  %_13.i.i = and i64 %_8.i1.i, -4503599627370496
  %_12.i.i = sub i64 %_4.i.i, %_13.i.i
  %_10.i2.i = bitcast i64 %_12.i.i to double
  %excess.i.i = fadd double %_10.i2.i, -1.000000e+00
  %_15.i.i = fadd double %excess.i.i, 2.000000e+00
  %_4.i3.i = fptrunc double %_15.i.i to float
  %_3.i.i = tail call noundef float @warpfold_primitive_rcp_approx(float noundef %_4.i3.i) #4, !noalias !126
  %guess.i.i = fpext float %_3.i.i to double
  %_6.i4.i = fneg double %_15.i.i
  %shortfall.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_6.i4.i, double noundef %guess.i.i, double noundef 1.000000e+00) #4, !noalias !126
  %_7.i5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %shortfall.i.i, double noundef %shortfall.i.i, double noundef %shortfall.i.i) #4, !noalias !126
  %_0.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %guess.i.i, double noundef %_7.i5.i, double noundef %guess.i.i) #4, !noalias !126
  %high.i.i = fmul double %excess.i.i, %_0.i.i
  %_19.i.i = fneg double %high.i.i
  %_20.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %high.i.i, double noundef -2.000000e+00, double noundef %excess.i.i) #4, !noalias !126
  %_18.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_19.i.i, double noundef %excess.i.i, double noundef %_20.i.i) #4, !noalias !126
  %_7.i = fmul double %high.i.i, %high.i.i
  %_7.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3FC2F2E1A1C316A1, double noundef %_7.i, double noundef 0x3FC399DDF4FB8E3F) #4, !noalias !129
  %_7.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i, double noundef %_7.i, double noundef 0x3FC7466634509877) #4, !noalias !129
  %_7.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.1.i, double noundef %_7.i, double noundef 0x3FCC71C5161E5228) #4, !noalias !129
  %_7.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.2.i, double noundef %_7.i, double noundef 0x3FD24924942B2873) #4, !noalias !129
  %_7.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.3.i, double noundef %_7.i, double noundef 0x3FD999999997F102) #4, !noalias !129
  %_7.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.4.i, double noundef %_7.i, double noundef 0x3FE5555555555595) #4, !noalias !129
  %_10.i = fmul double %high.i.i, %_7.i
  %low.i.i = fmul double %_0.i.i, %_18.i.i
  %_13.i = fmul double %low.i.i, 2.000000e+00
  %_12.i = fmul double %high.i.i, 2.000000e+00
  %.neg.i = select i1 %is_tiny.i.i, i32 -54, i32 0, !unpredictable !2
  %exponent.i.i = ashr i64 %_8.i1.i, 52
  %_23.i.i = trunc nsw i64 %exponent.i.i to i32
  %_22.i.i = add nsw i32 %.neg.i, %_23.i.i
  %_21.i.i = sitofp i32 %_22.i.i to double
  %_9.i = fmul double %_10.i, %_7.i.5.i
  %_14.i = fadd double %_13.i, %_9.i
  %_16.i = fadd double %_12.i, %_14.i
  %_18.i = fsub double %_16.i, %_12.i
  %_17.i = fsub double %_14.i, %_18.i
  %high.i6.i = fmul double %_16.i, 0x3FF71547652B82FE
  %_9.i.i = fneg double %high.i6.i
  %_8.i7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_16.i, double noundef 0x3FF71547652B82FE, double noundef %_9.i.i) #4
  %low.i8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_17.i, double noundef 0x3FF71547652B82FE, double noundef %_8.i7.i) #4
  %_4.i9.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_16.i, double noundef 0x3C7777D0FFDA0D24, double noundef %low.i8.i) #4
  %_21.i = fadd double %high.i6.i, %_21.i.i
  %_22.i = fsub double %_21.i, %high.i6.i
  %_25.i = fsub double %_21.i, %_22.i
  %_24.i = fsub double %high.i6.i, %_25.i
  %_26.i = fsub double %_21.i.i, %_22.i
  %_23.i = fadd double %_26.i, %_24.i
  %_27.i = fadd double %_4.i9.i, %_23.i
  %_3.i = fadd double %_21.i, %_27.i
  %_29.i = fcmp oeq float %x, 0.000000e+00
  %_31.i = fcmp olt float %x, 0.000000e+00
  %1 = select i1 %_31.i, double 0x7FF8000000000000, double %_3, !unpredictable !2
  %2 = select i1 %_29.i, double 0xFFF0000000000000, double %1, !unpredictable !2
  %_32.i = tail call i1 @llvm.is.fpclass.f64(double %_3, i32 256)
  %3 = select i1 %_32.i, double %_3.i, double %2, !unpredictable !2
  %_0 = fptrunc double %3 to float
  ret float %_0
}

; Function Attrs: nounwind
define noundef float @warpfold_log_f32(float noundef %x) unnamed_addr #0 {
start:
  %was_scaled.i = fcmp olt float %x, 0x3810000000000000
  %_6.i = fmul float %x, 0x4170000000000000
  %0 = select i1 %was_scaled.i, float %_6.i, float %x, !unpredictable !2
  %_2.i = tail call noundef float @warpfold_primitive_lg2_approx(float noundef %0) #4
  %1 = select i1 %was_scaled.i, float 0xC030A2B240000000, float 0.000000e+00, !unpredictable !2
  %_0.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_2.i, float noundef 0x3FE62E4300000000, float noundef %1) #4
  ret float %_0.i
}

; Function Attrs: nounwind
define noundef double @warpfold_log_f64(double noundef %x) unnamed_addr #0 {
start:
  %is_tiny.i.i = fcmp olt double %x, 0x10000000000000
  %_6.i.i = fmul double %x, 0x4350000000000000
  %0 = select i1 %is_tiny.i.i, double %_6.i.i, double %x, !unpredictable !2
  %_4.i.i = bitcast double %0 to i64
  %_8.i.i = add i64 %_4.i.i, -4604544271217802189
  %exponent.i.i = ashr i64 %_8.i.i, 52
  %_13.i.i = and i64 %_8.i.i, -4503599627370496
  %_12.i.i = sub i64 %_4.i.i, %_13.i.i
  %_10.i.i = bitcast i64 %_12.i.i to double
  %excess.i.i = fadd double %_10.i.i, -1.000000e+00
  %_15.i.i = fadd double %excess.i.i, 2.000000e+00
  %_4.i14.i = fptrunc double %_15.i.i to float
  %_3.i15.i = tail call noundef float @warpfold_primitive_rcp_approx(float noundef %_4.i14.i) #4, !noalias !132
  %guess.i.i = fpext float %_3.i15.i to double
  %_6.i16.i = fneg double %_15.i.i
  %shortfall.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_6.i16.i, double noundef %guess.i.i, double noundef 1.000000e+00) #4, !noalias !132
  %_7.i17.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %shortfall.i.i, double noundef %shortfall.i.i, double noundef %shortfall.i.i) #4, !noalias !132
  %_0.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %guess.i.i, double noundef %_7.i17.i, double noundef %guess.i.i) #4, !noalias !132
  %high.i.i = fmul double %excess.i.i, %_0.i.i
  %_19.i.i = fneg double %high.i.i
  %_20.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %high.i.i, double noundef -2.000000e+00, double noundef %excess.i.i) #4, !noalias !132
  %_18.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_19.i.i, double noundef %excess.i.i, double noundef %_20.i.i) #4, !noalias !132
  %_23.i.i = trunc nsw i64 %exponent.i.i to i32
  %.neg.i = select i1 %is_tiny.i.i, i32 -54, i32 0, !unpredictable !2
  %_22.i.i = add nsw i32 %.neg.i, %_23.i.i
  %_21.i.i = sitofp i32 %_22.i.i to double
  %_4.i1.i = fmul double %_21.i.i, 0x3FE62E42FEFA39EF
  %_6.i2.i = fneg double %_4.i1.i
  %_5.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3FE62E42FEFA39EF, double noundef %_21.i.i, double noundef %_6.i2.i) #4, !noalias !135
  %_3.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3C7ABC9E3B39803F, double noundef %_21.i.i, double noundef %_5.i.i) #4, !noalias !135
  %_7.i.i = fmul double %high.i.i, %high.i.i
  %_7.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3FC2F2E1A1C316A1, double noundef %_7.i.i, double noundef 0x3FC399DDF4FB8E3F) #4, !noalias !138
  %_7.i.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i, double noundef %_7.i.i, double noundef 0x3FC7466634509877) #4, !noalias !138
  %_7.i.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.1.i, double noundef %_7.i.i, double noundef 0x3FCC71C5161E5228) #4, !noalias !138
  %_7.i.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.2.i, double noundef %_7.i.i, double noundef 0x3FD24924942B2873) #4, !noalias !138
  %_7.i.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.3.i, double noundef %_7.i.i, double noundef 0x3FD999999997F102) #4, !noalias !138
  %_7.i.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.4.i, double noundef %_7.i.i, double noundef 0x3FE5555555555595) #4, !noalias !138
  %_10.i7.i = fmul double %high.i.i, %_7.i.i
  %low.i.i = fmul double %_0.i.i, %_18.i.i
  %_13.i6.i = fmul double %low.i.i, 2.000000e+00
  %_12.i5.i = fmul double %high.i.i, 2.000000e+00
  %_9.i.i = fmul double %_10.i7.i, %_7.i.i.5.i
  %_14.i.i = fadd double %_13.i6.i, %_9.i.i
  %_16.i.i = fadd double %_4.i1.i, %_12.i5.i
  %_17.i.i = fsub double %_16.i.i, %_4.i1.i
  %_20.i8.i = fsub double %_16.i.i, %_17.i.i
  %_19.i9.i = fsub double %_4.i1.i, %_20.i8.i
  %_21.i10.i = fsub double %_12.i5.i, %_17.i.i
  %_18.i11.i = fadd double %_21.i10.i, %_19.i9.i
  %_22.i12.i = fadd double %_3.i.i, %_18.i11.i
  %_23.i13.i = fadd double %_22.i12.i, %_14.i.i
  %_2.i = fadd double %_16.i.i, %_23.i13.i
  %_9.i = fcmp oeq double %x, 0.000000e+00
  %_11.i = fcmp olt double %x, 0.000000e+00
  %1 = select i1 %_11.i, double 0x7FF8000000000000, double %x, !unpredictable !2
  %2 = select i1 %_9.i, double 0xFFF0000000000000, double %1, !unpredictable !2
  %_12.i = tail call i1 @llvm.is.fpclass.f64(double %x, i32 384)
  %3 = select i1 %_12.i, double %_2.i, double %2, !unpredictable !2
  ret double %3
}

; Function Attrs: nounwind
define noundef float @warpfold_log_precise_f32(float noundef %x) unnamed_addr #0 {
start:
  %_3 = fpext float %x to double
  %is_tiny.i.i = fcmp olt double %_3, 0x10000000000000
  %_6.i.i = fmul double %_3, 0x4350000000000000
  %0 = select i1 %is_tiny.i.i, double %_6.i.i, double %_3, !unpredictable !2
  %_4.i.i = bitcast double %0 to i64
  %_8.i.i = add i64 %_4.i.i, -4604544271217802189
  %exponent.i.i = ashr i64 %_8.i.i, 52
  %_13.i.i = and i64 %_8.i.i, -4503599627370496
  %_12.i.i = sub i64 %_4.i.i, %_13.i.i
  %_10.i.i = bitcast i64 %_12.i.i to double
  %excess.i.i = fadd double %_10.i.i, -1.000000e+00
  %_15.i.i = fadd double %excess.i.i, 2.000000e+00
  %_4.i14.i = fptrunc double %_15.i.i to float
  %_3.i15.i = tail call noundef float @warpfold_primitive_rcp_approx(float noundef %_4.i14.i) #4, !noalias !141
  %guess.i.i = fpext float %_3.i15.i to double
  %_6.i16.i = fneg double %_15.i.i
  %shortfall.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_6.i16.i, double noundef %guess.i.i, double noundef 1.000000e+00) #4, !noalias !141
  %_7.i17.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %shortfall.i.i, double noundef %shortfall.i.i, double noundef %shortfall.i.i) #4, !noalias !141
  %_0.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %guess.i.i, double noundef %_7.i17.i, double noundef %guess.i.i) #4, !noalias !141
  %high.i.i = fmul double %excess.i.i, %_0.i.i
  %_19.i.i = fneg double %high.i.i
  %_20.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %high.i.i, double noundef -2.000000e+00, double noundef %excess.i.i) #4, !noalias !141
  %_18.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_19.i.i, double noundef %excess.i.i, double noundef %_20.i.i) #4, !noalias !141
  %_23.i.i = trunc nsw i64 %exponent.i.i to i32
  %.neg.i = select i1 %is_tiny.i.i, i32 -54, i32 0, !unpredictable !2
  %_22.i.i = add nsw i32 %.neg.i, %_23.i.i
  %_21.i.i = sitofp i32 %_22.i.i to double
  %_4.i1.i = fmul double %_21.i.i, 0x3FE62E42FEFA39EF
  %_6.i2.i = fneg double %_4.i1.i
  %_5.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3FE62E42FEFA39EF, double noundef %_21.i.i, double noundef %_6.i2.i) #4, !noalias !144
  %_3.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3C7ABC9E3B39803F, double noundef %_21.i.i, double noundef %_5.i.i) #4, !noalias !144
  %_7.i.i = fmul double %high.i.i, %high.i.i
  %_7.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3FC2F2E1A1C316A1, double noundef %_7.i.i, double noundef 0x3FC399DDF4FB8E3F) #4, !noalias !147
  %_7.i.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i, double noundef %_7.i.i, double noundef 0x3FC7466634509877) #4, !noalias !147
  %_7.i.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.1.i, double noundef %_7.i.i, double noundef 0x3FCC71C5161E5228) #4, !noalias !147
  %_7.i.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.2.i, double noundef %_7.i.i, double noundef 0x3FD24924942B2873) #4, !noalias !147
  %_7.i.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.3.i, double noundef %_7.i.i, double noundef 0x3FD999999997F102) #4, !noalias !147
  %_7.i.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.4.i, double noundef %_7.i.i, double noundef 0x3FE5555555555595) #4, !noalias !147
  %_10.i7.i = fmul double %high.i.i, %_7.i.i
  %low.i.i = fmul double %_0.i.i, %_18.i.i
  %_13.i6.i = fmul double %low.i.i, 2.000000e+00
  %_12.i5.i = fmul double %high.i.i, 2.000000e+00
  %_9.i.i = fmul double %_10.i7.i, %_7.i.i.5.i
  %_14.i.i = fadd double %_13.i6.i, %_9.i.i
  %_16.i.i = fadd double %_4.i1.i, %_12.i5.i
  %_17.i.i = fsub double %_16.i.i, %_4.i1.i
  %_20.i8.i = fsub double %_16.i.i, %_17.i.i
  %_19.i9.i = fsub double %_4.i1.i, %_20.i8.i
  %_21.i10.i = fsub double %_12.i5.i, %_17.i.i
  %_18.i11.i = fadd double %_21.i10.i, %_19.i9.i
  %_22.i12.i = fadd double %_3.i.i, %_18.i11.i
  %_23.i13.i = fadd double %_22.i12.i, %_14.i.i
  %_2.i = fadd double %_16.i.i, %_23.i13.i
  %_9.i = fcmp oeq float %x, 0.000000e+00
  %_11.i = fcmp olt float %x, 0.000000e+00
  %1 = select i1 %_11.i, double 0x7FF8000000000000, double %_3, !unpredictable !2
  %2 = select i1 %_9.i, double 0xFFF0000000000000, double %1, !unpredictable !2
  %_12.i = tail call i1 @llvm.is.fpclass.f64(double %_3, i32 256)
  %3 = select i1 %_12.i, double %_2.i, double %2, !unpredictable !2
  %_0 = fptrunc double %3 to float
  ret float %_0
}

; Function Attrs: nounwind
define noundef double @warpfold_moderate_exp(double noundef %x) unnamed_addr #0 {
start:
  %_3.i = tail call noundef i32 @warpfold_primitive_low_half(double noundef %x) #4
  %0 = tail call noundef i32 @warpfold_primitive_high_half(double noundef %x) #4
  %spec.store.select.i = tail call i32 @llvm.umin.i32(i32 %0, i32 -1064865792)
  %x1.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef %_3.i, i32 noundef %spec.store.select.i) #4
  %_5.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %x1.i, double noundef 0x3FF71547652B82FE, double noundef 0x4338000000000000) #4, !noalias !150
  %_4.i.i = bitcast double %_5.i.i to i64
  %exponent.i.i = trunc i64 %_4.i.i to i32
  %count.i.i = sitofp i32 %exponent.i.i to double
  %_8.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0xBFE62E42FEFA39EF, double noundef %x1.i) #4, !noalias !150
  %rest.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0xBC7ABC9E3B39803F, double noundef %_8.i.i) #4, !noalias !150
  %_7.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x425AF3924BE99A57, double noundef %rest.i.i, double noundef 0x4292891E963AB1F9) #4, !noalias !153
  %_7.i.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i, double noundef %rest.i.i, double noundef 0x42C71DE0D7A972EF) #4, !noalias !153
  %_7.i.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.1.i, double noundef %rest.i.i, double noundef 0x42FA019B8B8F8697) #4, !noalias !153
  %_7.i.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.2.i, double noundef %rest.i.i, double noundef 0x432A01A01A7D176D) #4, !noalias !153
  %_7.i.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.3.i, double noundef %rest.i.i, double noundef 0x4356C16C178A18C1) #4, !noalias !153
  %_7.i.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.4.i, double noundef %rest.i.i, double noundef 0x43811111111109A2) #4, !noalias !153
  %_7.i.i.6.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.5.i, double noundef %rest.i.i, double noundef 0x43A5555555553D2B) #4, !noalias !153
  %_7.i.i.7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.6.i, double noundef %rest.i.i, double noundef 0x43C5555555555556) #4, !noalias !153
  %_7.i.i.8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.7.i, double noundef %rest.i.i, double noundef 0x43E0000000000001) #4, !noalias !153
  %_9.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %rest.i.i, double noundef %_7.i.i.8.i, double noundef 0x43F0000000000000) #4, !noalias !150
  %mantissa.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %rest.i.i, double noundef %_9.i.i, double noundef 0x43F0000000000000) #4
  %_11.i = tail call noundef i32 @warpfold_primitive_low_half(double noundef %mantissa.i) #4
  %_13.i = tail call noundef i32 @warpfold_primitive_high_half(double noundef %mantissa.i) #4
  %_14.i = shl i32 %exponent.i.i, 20
  %_12.i = add i32 %_13.i, %_14.i
  %_10.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef %_11.i, i32 noundef %_12.i) #4
  %_0.i = fmul double %_10.i, 0x3BF0000000000000
  ret double %_0.i
}

; Function Attrs: nounwind
define noundef float @warpfold_pow_f32(float noundef %a, float noundef %b) unnamed_addr #0 {
start:
  %0 = tail call float @llvm.fabs.f32(float %a)
  %_8.i = fadd float %0, -1.000000e+00
  %_4.i.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_8.i, float noundef 5.000000e-01, float noundef 1.000000e+00) #4
  %_3.i.i = tail call noundef float @warpfold_primitive_rcp_approx(float noundef %_4.i.i) #4
  %_2.i.i = fmul float %_8.i, %_3.i.i
  %_5.i.i = fmul float %_2.i.i, %_2.i.i
  %_7.i.i.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef 0x3F41EFAAA0000000, float noundef %_5.i.i, float noundef 0x3F61EB5A60000000) #4, !noalias !156
  %_7.i.i.1.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_7.i.i.i, float noundef %_5.i.i, float noundef 0x3F899D2820000000) #4, !noalias !156
  %_7.i.i.2.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_7.i.i.1.i, float noundef %_5.i.i, float noundef 0x3FB5555000000000) #4, !noalias !156
  %_14.i = fcmp ogt float %0, 5.000000e-01
  %_15.i = fcmp olt float %0, 2.000000e+00
  %_4.i = and i1 %_14.i, %_15.i
  %_6.i.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_5.i.i, float noundef %_7.i.i.2.i, float noundef 1.000000e+00) #4
  %_0.i.i = fmul float %_2.i.i, %_6.i.i
  %_6.i = fmul float %_0.i.i, 0x3FF7154760000000
  %_18.i = fcmp olt float %0, 0x3810000000000000
  %_20.i = fmul float %0, 0x4170000000000000
  %1 = select i1 %_18.i, float %_20.i, float %0, !unpredictable !2
  %_16.i = tail call noundef float @warpfold_primitive_lg2_approx(float noundef %1) #4
  %_17.i = fadd float %_16.i, -2.400000e+01
  %2 = select i1 %_18.i, float %_17.i, float %_16.i, !unpredictable !2
  %3 = select i1 %_4.i, float %_6.i, float %2, !unpredictable !2
  %_13.i = fmul float %b, %3
  %_12.i = tail call noundef float @warpfold_primitive_ex2_approx(float noundef %_13.i) #4
  %_5.i3.i = tail call noundef float @warpfold_primitive_rint_f32(float noundef %b) #4
  %is_integer.i.i = fcmp oeq float %_5.i3.i, %b
  %_9.i.i = fmul float %b, 5.000000e-01
  %_8.i.i = tail call noundef float @warpfold_primitive_rint_f32(float noundef %_9.i.i) #4
  %_7.i.i = fcmp une float %_8.i.i, %_9.i.i
  %is_odd.i.i = and i1 %is_integer.i.i, %_7.i.i
  %_12.i.i = fcmp oeq float %b, 0.000000e+00
  %_13.i.i = fcmp oeq float %a, 1.000000e+00
  %_11.i.i = or i1 %_13.i.i, %_12.i.i
  %_15.i.i = fcmp oeq float %a, -1.000000e+00
  %_14.i.i = and i1 %_15.i.i, %is_integer.i.i
  %is_one.i.i = or i1 %_11.i.i, %_14.i.i
  %_17.i.i = tail call i1 @llvm.is.fpclass.f32(float %a, i32 24)
  %_20.i.i = xor i1 %is_integer.i.i, true
  %is_complex.i.i = and i1 %_17.i.i, %_20.i.i
  %4 = select i1 %is_one.i.i, float 1.000000e+00, float %_12.i, !unpredictable !2
  %5 = tail call float @llvm.copysign.f32(float %4, float %a)
  %6 = select i1 %is_odd.i.i, float %5, float %4, !unpredictable !2
  %7 = select i1 %is_complex.i.i, float 0x7FF8000000000000, float %6, !unpredictable !2
  ret float %7
}

; Function Attrs: nounwind
define noundef double @warpfold_pow_f64(double noundef %a, double noundef %b) unnamed_addr #0 {
start:
  %0 = tail call double @llvm.fabs.f64(double %a)
  %is_tiny.i.i = fcmp olt double %0, 0x10000000000000
  %_6.i.i = fmul double %0, 0x4350000000000000
  %1 = select i1 %is_tiny.i.i, double %_6.i.i, double %0, !unpredictable !2
  %_4.i.i = bitcast double %1 to i64
  %_8.i.i = add i64 %_4.i.i, -4604544271217802189
  %exponent.i.i = ashr i64 %_8.i.i, 52
  %_13.i3.i = and i64 %_8.i.i, -4503599627370496
  %_12.i4.i = sub i64 %_4.i.i, %_13.i3.i
  %_10.i.i = bitcast i64 %_12.i4.i to double
  %excess.i.i = fadd double %_10.i.i, -1.000000e+00
  %_15.i5.i = fadd double %excess.i.i, 2.000000e+00
  %_4.i10.i = fptrunc double %_15.i5.i to float
  %_3.i.i = tail call noundef float @warpfold_primitive_rcp_approx(float noundef %_4.i10.i) #4, !noalias !159
  %guess.i.i = fpext float %_3.i.i to double
  %_6.i11.i = fneg double %_15.i5.i
  %shortfall.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_6.i11.i, double noundef %guess.i.i, double noundef 1.000000e+00) #4, !noalias !159
  %_7.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %shortfall.i.i, double noundef %shortfall.i.i, double noundef %shortfall.i.i) #4, !noalias !159
  %_0.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %guess.i.i, double noundef %_7.i.i, double noundef %guess.i.i) #4, !noalias !159
  %high.i.i = fmul double %excess.i.i, %_0.i.i
  %_19.i.i = fneg double %high.i.i
  %_20.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %high.i.i, double noundef -2.000000e+00, double noundef %excess.i.i) #4, !noalias !159
  %_18.i6.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_19.i.i, double noundef %excess.i.i, double noundef %_20.i.i) #4, !noalias !159
  %low.i.i = fmul double %_0.i.i, %_18.i6.i
  %_23.i7.i = trunc nsw i64 %exponent.i.i to i32
  %.neg.i = select i1 %is_tiny.i.i, i32 -54, i32 0, !unpredictable !2
  %_22.i8.i = add nsw i32 %.neg.i, %_23.i7.i
  %_21.i9.i = sitofp i32 %_22.i8.i to double
  %_13.i = fmul double %_21.i9.i, 0x3FE62E42FEFA39EF
  %_15.i = fneg double %_13.i
  %_14.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3FE62E42FEFA39EF, double noundef %_21.i9.i, double noundef %_15.i) #4
  %_12.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3C7ABC9E3B39803F, double noundef %_21.i9.i, double noundef %_14.i) #4
  %high.i33.i = fmul double %high.i.i, %high.i.i
  %_9.i34.i = fneg double %high.i33.i
  %_8.i35.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %high.i.i, double noundef %high.i.i, double noundef %_9.i34.i) #4, !noalias !162
  %low.i36.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %low.i.i, double noundef %high.i.i, double noundef %_8.i35.i) #4, !noalias !162
  %_4.i37.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %high.i.i, double noundef %low.i.i, double noundef %low.i36.i) #4, !noalias !162
  %_7.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3FBE82ABAF595694, double noundef %high.i33.i, double noundef 0x3FBDE96161FF0D4C) #4, !noalias !165
  %_7.i.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i, double noundef %high.i33.i, double noundef 0x3FC111DFF518D80D) #4, !noalias !165
  %_7.i.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.1.i, double noundef %high.i33.i, double noundef 0x3FC3B137711C3222) #4, !noalias !165
  %_7.i.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.2.i, double noundef %high.i33.i, double noundef 0x3FC745D17DAFF37B) #4, !noalias !165
  %_7.i.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.3.i, double noundef %high.i33.i, double noundef 0x3FCC71C71C654447) #4, !noalias !165
  %_7.i.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.4.i, double noundef %high.i33.i, double noundef 0x3FD24924924927EA) #4, !noalias !165
  %_5.i.i = fmul double %high.i33.i, %_7.i.i.5.i
  %_12.i.i = fadd double %_5.i.i, 4.000000e-01
  %_13.i.i = fadd double %_12.i.i, -4.000000e-01
  %2 = fsub double %_13.i.i, %_12.i.i
  %_15.i.i = fadd double %2, 4.000000e-01
  %_17.i.i = fsub double %_5.i.i, %_13.i.i
  %_14.i.i = fadd double %_17.i.i, %_15.i.i
  %_18.i.i = fadd double %_14.i.i, 0xBC7999999999999A
  %high.i28.i = fmul double %high.i33.i, %_12.i.i
  %_9.i29.i = fneg double %high.i28.i
  %_8.i30.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %high.i33.i, double noundef %_12.i.i, double noundef %_9.i29.i) #4, !noalias !162
  %low.i31.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_4.i37.i, double noundef %_12.i.i, double noundef %_8.i30.i) #4, !noalias !162
  %_4.i32.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %high.i33.i, double noundef %_18.i.i, double noundef %low.i31.i) #4, !noalias !162
  %_21.i.i = fadd double %high.i28.i, 0x3FE5555555555555
  %_22.i.i = fadd double %_21.i.i, 0xBFE5555555555555
  %3 = fsub double %_22.i.i, %_21.i.i
  %_24.i.i = fadd double %3, 0x3FE5555555555555
  %_26.i.i = fsub double %high.i28.i, %_22.i.i
  %_23.i.i = fadd double %_26.i.i, %_24.i.i
  %_27.i.i = fadd double %_23.i.i, 0x3C85555555555555
  %_28.i.i = fadd double %_4.i32.i, %_27.i.i
  %high.i23.i = fmul double %high.i33.i, %_21.i.i
  %_9.i24.i = fneg double %high.i23.i
  %_8.i25.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_21.i.i, double noundef %high.i33.i, double noundef %_9.i24.i) #4, !noalias !162
  %low.i26.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_28.i.i, double noundef %high.i33.i, double noundef %_8.i25.i) #4, !noalias !162
  %_4.i27.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_21.i.i, double noundef %_4.i37.i, double noundef %low.i26.i) #4, !noalias !162
  %_31.i.i = fadd double %high.i23.i, 2.000000e+00
  %_32.i.i = fsub double %_31.i.i, %high.i23.i
  %_35.i.i = fsub double %_31.i.i, %_32.i.i
  %_34.i.i = fsub double %high.i23.i, %_35.i.i
  %_36.i.i = fsub double 2.000000e+00, %_32.i.i
  %_33.i.i = fadd double %_36.i.i, %_34.i.i
  %_37.i.i = fadd double %_4.i27.i, %_33.i.i
  %high.i19.i = fmul double %high.i.i, %_31.i.i
  %_9.i.i = fneg double %high.i19.i
  %_8.i20.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %high.i.i, double noundef %_31.i.i, double noundef %_9.i.i) #4, !noalias !162
  %low.i21.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %low.i.i, double noundef %_31.i.i, double noundef %_8.i20.i) #4, !noalias !162
  %_4.i22.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %high.i.i, double noundef %_37.i.i, double noundef %low.i21.i) #4, !noalias !162
  %_18.i = fadd double %_13.i, %high.i19.i
  %_19.i = fsub double %_18.i, %_13.i
  %_22.i = fsub double %_18.i, %_19.i
  %_21.i = fsub double %_13.i, %_22.i
  %_23.i = fsub double %high.i19.i, %_19.i
  %_20.i = fadd double %_23.i, %_21.i
  %_24.i = fadd double %_12.i, %_20.i
  %_25.i = fadd double %_4.i22.i, %_24.i
  %high.i = fadd double %_18.i, %_25.i
  %_28.i = fsub double %high.i, %_18.i
  %low.i = fsub double %_25.i, %_28.i
  %_30.i = fcmp oeq double %a, 0.000000e+00
  %4 = select i1 %_30.i, double 0xFFF0000000000000, double %0, !unpredictable !2
  %_33.i = tail call i1 @llvm.is.fpclass.f64(double %a, i32 408)
  %5 = select i1 %_33.i, double %high.i, double %4, !unpredictable !2
  %_37.i = fmul double %b, %5
  %_39.i = fneg double %_37.i
  %_38.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %5, double noundef %b, double noundef %_39.i) #4
  %_36.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %low.i, double noundef %b, double noundef %_38.i) #4
  %6 = tail call double @llvm.fabs.f64(double %_37.i)
  %_3.i13.i = fcmp olt double %6, 7.500000e+02
  %7 = select i1 %_3.i13.i, double %_36.i, double 0.000000e+00, !unpredictable !2
  %_10.i14.i = fcmp olt double %_37.i, -7.500000e+02
  %_12.i15.i = fcmp ogt double %_37.i, 7.500000e+02
  %8 = select i1 %_12.i15.i, double 7.500000e+02, double %_37.i, !unpredictable !2
  %9 = select i1 %_10.i14.i, double -7.500000e+02, double %8, !unpredictable !2
  %rounded.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %9, double noundef 0x3FF71547652B82FE, double noundef 0x4338000000000000) #4, !noalias !168
  %count.i.i.i = fsub double 0x4338000000000000, %rounded.i.i.i
  %rest.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i.i, double noundef 0x3FE62E42FEFA39EF, double noundef %9) #4, !noalias !168
  %rest1.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i.i, double noundef 0x3C7ABC9E3B39803F, double noundef %7) #4, !noalias !168
  %_9.i.i.i = fadd double %rest.i.i.i, %rest1.i.i.i
  %_7.i.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3E21EE8913488113, double noundef %_9.i.i.i, double noundef 0x3E5AF5F0597B0266) #4, !noalias !171
  %_7.i.i.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i.i, double noundef %_9.i.i.i, double noundef 0x3E927E5366781DA7) #4, !noalias !171
  %_7.i.i.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i.1.i, double noundef %_9.i.i.i, double noundef 0x3EC71DDF83299B88) #4, !noalias !171
  %_7.i.i.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i.2.i, double noundef %_9.i.i.i, double noundef 0x3EFA01A017B8BB36) #4, !noalias !171
  %_7.i.i.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i.3.i, double noundef %_9.i.i.i, double noundef 0x3F2A01A01AFEF285) #4, !noalias !171
  %_7.i.i.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i.4.i, double noundef %_9.i.i.i, double noundef 0x3F56C16C16C1F19C) #4, !noalias !171
  %_7.i.i.i.6.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i.5.i, double noundef %_9.i.i.i, double noundef 0x3F8111111110F69D) #4, !noalias !171
  %_7.i.i.i.7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i.6.i, double noundef %_9.i.i.i, double noundef 0x3FA555555555553E) #4, !noalias !171
  %_7.i.i.i.8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i.7.i, double noundef %_9.i.i.i, double noundef 0x3FC5555555555559) #4, !noalias !171
  %_7.i.i.i.9.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i.8.i, double noundef %_9.i.i.i, double noundef 5.000000e-01) #4, !noalias !171
  %_11.i.i.i = fmul double %_9.i.i.i, %_9.i.i.i
  %_8.i.i16.i = bitcast double %rounded.i.i.i to i64
  %_7.i.i17.i = trunc i64 %_8.i.i16.i to i32
  %_10.i.i18.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_11.i.i.i, double noundef %_7.i.i.i.9.i, double noundef %rest1.i.i.i) #4, !noalias !168
  %_6.i.i.i = fadd double %rest.i.i.i, 1.000000e+00
  %_8.i1.i.i = fadd double %_6.i.i.i, -1.000000e+00
  %_7.i2.i.i = fsub double %rest.i.i.i, %_8.i1.i.i
  %_9.i3.i.i = fadd double %_7.i2.i.i, %_10.i.i18.i
  %_2.i.i.i = fadd double %_6.i.i.i, %_9.i3.i.i
  %_10.i4.i.i = ashr i32 %_7.i.i17.i, 1
  %_17.i.i.i = shl i32 %_10.i4.i.i, 20
  %_15.i.i.i = add i32 %_17.i.i.i, 1072693248
  %_12.i.i.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_15.i.i.i) #4, !noalias !174
  %_11.i5.i.i = fmul double %_12.i.i.i, %_2.i.i.i
  %_14.i.i.i = sub i32 %_7.i.i17.i, %_10.i4.i.i
  %_20.i.i.i = shl i32 %_14.i.i.i, 20
  %_18.i.i.i = add i32 %_20.i.i.i, 1072693248
  %_13.i.i.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_18.i.i.i) #4, !noalias !174
  %_0.i.i.i = fmul double %_13.i.i.i, %_11.i5.i.i
  %_5.i38.i = tail call noundef double @warpfold_primitive_rint_f64(double noundef %b) #4
  %is_integer.i.i = fcmp oeq double %_5.i38.i, %b
  %_9.i39.i = fmul double %b, 5.000000e-01
  %_8.i40.i = tail call noundef double @warpfold_primitive_rint_f64(double noundef %_9.i39.i) #4
  %_7.i41.i = fcmp une double %_8.i40.i, %_9.i39.i
  %is_odd.i.i = and i1 %is_integer.i.i, %_7.i41.i
  %_12.i42.i = fcmp oeq double %b, 0.000000e+00
  %_13.i43.i = fcmp oeq double %a, 1.000000e+00
  %_11.i.i = or i1 %_13.i43.i, %_12.i42.i
  %_15.i44.i = fcmp oeq double %a, -1.000000e+00
  %_14.i45.i = and i1 %_15.i44.i, %is_integer.i.i
  %is_one.i.i = or i1 %_11.i.i, %_14.i45.i
  %_17.i46.i = tail call i1 @llvm.is.fpclass.f64(double %a, i32 24)
  %_20.i47.i = xor i1 %is_integer.i.i, true
  %is_complex.i.i = and i1 %_17.i46.i, %_20.i47.i
  %10 = select i1 %is_one.i.i, double 1.000000e+00, double %_0.i.i.i, !unpredictable !2
  %11 = tail call double @llvm.copysign.f64(double %10, double %a)
  %12 = select i1 %is_odd.i.i, double %11, double %10, !unpredictable !2
  %13 = select i1 %is_complex.i.i, double 0x7FF8000000000000, double %12, !unpredictable !2
  ret double %13
}

; Function Attrs: nounwind
define noundef float @warpfold_pow_precise_f32(float noundef %a, float noundef %b) unnamed_addr #0 {
start:
  %_4 = fpext float %a to double
  %_5 = fpext float %b to double
  %0 = tail call double @llvm.fabs.f64(double %_4)
  %is_tiny.i.i = fcmp olt double %0, 0x10000000000000
  %_6.i.i = fmul double %0, 0x4350000000000000
  %1 = select i1 %is_tiny.i.i, double %_6.i.i, double %0, !unpredictable !2
  %_4.i.i = bitcast double %1 to i64
  %_8.i.i = add i64 %_4.i.i, -4604544271217802189
  %exponent.i.i = ashr i64 %_8.i.i, 52
  %_13.i3.i = and i64 %_8.i.i, -4503599627370496
  %_12.i4.i = sub i64 %_4.i.i, %_13.i3.i
  %_10.i.i = bitcast i64 %_12.i4.i to double
  %excess.i.i = fadd double %_10.i.i, -1.000000e+00
  %_15.i5.i = fadd double %excess.i.i, 2.000000e+00
  %_4.i10.i = fptrunc double %_15.i5.i to float
  %_3.i.i = tail call noundef float @warpfold_primitive_rcp_approx(float noundef %_4.i10.i) #4, !noalias !177
  %guess.i.i = fpext float %_3.i.i to double
  %_6.i11.i = fneg double %_15.i5.i
  %shortfall.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_6.i11.i, double noundef %guess.i.i, double noundef 1.000000e+00) #4, !noalias !177
  %_7.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %shortfall.i.i, double noundef %shortfall.i.i, double noundef %shortfall.i.i) #4, !noalias !177
  %_0.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %guess.i.i, double noundef %_7.i.i, double noundef %guess.i.i) #4, !noalias !177
  %high.i.i = fmul double %excess.i.i, %_0.i.i
  %_19.i.i = fneg double %high.i.i
  %_20.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %high.i.i, double noundef -2.000000e+00, double noundef %excess.i.i) #4, !noalias !177
  %_18.i6.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_19.i.i, double noundef %excess.i.i, double noundef %_20.i.i) #4, !noalias !177
  %low.i.i = fmul double %_0.i.i, %_18.i6.i
  %_23.i7.i = trunc nsw i64 %exponent.i.i to i32
  %.neg.i = select i1 %is_tiny.i.i, i32 -54, i32 0, !unpredictable !2
  %_22.i8.i = add nsw i32 %.neg.i, %_23.i7.i
  %_21.i9.i = sitofp i32 %_22.i8.i to double
  %_13.i = fmul double %_21.i9.i, 0x3FE62E42FEFA39EF
  %_15.i = fneg double %_13.i
  %_14.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3FE62E42FEFA39EF, double noundef %_21.i9.i, double noundef %_15.i) #4
  %_12.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3C7ABC9E3B39803F, double noundef %_21.i9.i, double noundef %_14.i) #4
  %high.i33.i = fmul double %high.i.i, %high.i.i
  %_9.i34.i = fneg double %high.i33.i
  %_8.i35.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %high.i.i, double noundef %high.i.i, double noundef %_9.i34.i) #4, !noalias !180
  %low.i36.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %low.i.i, double noundef %high.i.i, double noundef %_8.i35.i) #4, !noalias !180
  %_4.i37.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %high.i.i, double noundef %low.i.i, double noundef %low.i36.i) #4, !noalias !180
  %_7.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3FBE82ABAF595694, double noundef %high.i33.i, double noundef 0x3FBDE96161FF0D4C) #4, !noalias !183
  %_7.i.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i, double noundef %high.i33.i, double noundef 0x3FC111DFF518D80D) #4, !noalias !183
  %_7.i.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.1.i, double noundef %high.i33.i, double noundef 0x3FC3B137711C3222) #4, !noalias !183
  %_7.i.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.2.i, double noundef %high.i33.i, double noundef 0x3FC745D17DAFF37B) #4, !noalias !183
  %_7.i.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.3.i, double noundef %high.i33.i, double noundef 0x3FCC71C71C654447) #4, !noalias !183
  %_7.i.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.4.i, double noundef %high.i33.i, double noundef 0x3FD24924924927EA) #4, !noalias !183
  %_5.i.i = fmul double %high.i33.i, %_7.i.i.5.i
  %_12.i.i = fadd double %_5.i.i, 4.000000e-01
  %_13.i.i = fadd double %_12.i.i, -4.000000e-01
  %2 = fsub double %_13.i.i, %_12.i.i
  %_15.i.i = fadd double %2, 4.000000e-01
  %_17.i.i = fsub double %_5.i.i, %_13.i.i
  %_14.i.i = fadd double %_17.i.i, %_15.i.i
  %_18.i.i = fadd double %_14.i.i, 0xBC7999999999999A
  %high.i28.i = fmul double %high.i33.i, %_12.i.i
  %_9.i29.i = fneg double %high.i28.i
  %_8.i30.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %high.i33.i, double noundef %_12.i.i, double noundef %_9.i29.i) #4, !noalias !180
  %low.i31.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_4.i37.i, double noundef %_12.i.i, double noundef %_8.i30.i) #4, !noalias !180
  %_4.i32.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %high.i33.i, double noundef %_18.i.i, double noundef %low.i31.i) #4, !noalias !180
  %_21.i.i = fadd double %high.i28.i, 0x3FE5555555555555
  %_22.i.i = fadd double %_21.i.i, 0xBFE5555555555555
  %3 = fsub double %_22.i.i, %_21.i.i
  %_24.i.i = fadd double %3, 0x3FE5555555555555
  %_26.i.i = fsub double %high.i28.i, %_22.i.i
  %_23.i.i = fadd double %_26.i.i, %_24.i.i
  %_27.i.i = fadd double %_23.i.i, 0x3C85555555555555
  %_28.i.i = fadd double %_4.i32.i, %_27.i.i
  %high.i23.i = fmul double %high.i33.i, %_21.i.i
  %_9.i24.i = fneg double %high.i23.i
  %_8.i25.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_21.i.i, double noundef %high.i33.i, double noundef %_9.i24.i) #4, !noalias !180
  %low.i26.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_28.i.i, double noundef %high.i33.i, double noundef %_8.i25.i) #4, !noalias !180
  %_4.i27.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_21.i.i, double noundef %_4.i37.i, double noundef %low.i26.i) #4, !noalias !180
  %_31.i.i = fadd double %high.i23.i, 2.000000e+00
  %_32.i.i = fsub double %_31.i.i, %high.i23.i
  %_35.i.i = fsub double %_31.i.i, %_32.i.i
  %_34.i.i = fsub double %high.i23.i, %_35.i.i
  %_36.i.i = fsub double 2.000000e+00, %_32.i.i
  %_33.i.i = fadd double %_36.i.i, %_34.i.i
  %_37.i.i = fadd double %_4.i27.i, %_33.i.i
  %high.i19.i = fmul double %high.i.i, %_31.i.i
  %_9.i.i = fneg double %high.i19.i
  %_8.i20.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %high.i.i, double noundef %_31.i.i, double noundef %_9.i.i) #4, !noalias !180
  %low.i21.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %low.i.i, double noundef %_31.i.i, double noundef %_8.i20.i) #4, !noalias !180
  %_4.i22.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %high.i.i, double noundef %_37.i.i, double noundef %low.i21.i) #4, !noalias !180
  %_18.i = fadd double %_13.i, %high.i19.i
  %_19.i = fsub double %_18.i, %_13.i
  %_22.i = fsub double %_18.i, %_19.i
  %_21.i = fsub double %_13.i, %_22.i
  %_23.i = fsub double %high.i19.i, %_19.i
  %_20.i = fadd double %_23.i, %_21.i
  %_24.i = fadd double %_12.i, %_20.i
  %_25.i = fadd double %_4.i22.i, %_24.i
  %high.i = fadd double %_18.i, %_25.i
  %_28.i = fsub double %high.i, %_18.i
  %low.i = fsub double %_25.i, %_28.i
  %_30.i = fcmp oeq float %a, 0.000000e+00
  %4 = select i1 %_30.i, double 0xFFF0000000000000, double %0, !unpredictable !2
  %_33.i = tail call i1 @llvm.is.fpclass.f64(double %_4, i32 264)
  %5 = select i1 %_33.i, double %high.i, double %4, !unpredictable !2
  %_37.i = fmul double %5, %_5
  %_39.i = fneg double %_37.i
  %_38.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %5, double noundef %_5, double noundef %_39.i) #4
  %_36.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %low.i, double noundef %_5, double noundef %_38.i) #4
  %6 = tail call double @llvm.fabs.f64(double %_37.i)
  %_3.i13.i = fcmp olt double %6, 7.500000e+02
  %7 = select i1 %_3.i13.i, double %_36.i, double 0.000000e+00, !unpredictable !2
  %_10.i14.i = fcmp olt double %_37.i, -7.500000e+02
  %_12.i15.i = fcmp ogt double %_37.i, 7.500000e+02
  %8 = select i1 %_12.i15.i, double 7.500000e+02, double %_37.i, !unpredictable !2
  %9 = select i1 %_10.i14.i, double -7.500000e+02, double %8, !unpredictable !2
  %rounded.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %9, double noundef 0x3FF71547652B82FE, double noundef 0x4338000000000000) #4, !noalias !186
  %count.i.i.i = fsub double 0x4338000000000000, %rounded.i.i.i
  %rest.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i.i, double noundef 0x3FE62E42FEFA39EF, double noundef %9) #4, !noalias !186
  %rest1.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i.i, double noundef 0x3C7ABC9E3B39803F, double noundef %7) #4, !noalias !186
  %_9.i.i.i = fadd double %rest.i.i.i, %rest1.i.i.i
  %_7.i.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3E21EE8913488113, double noundef %_9.i.i.i, double noundef 0x3E5AF5F0597B0266) #4, !noalias !189
  %_7.i.i.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i.i, double noundef %_9.i.i.i, double noundef 0x3E927E5366781DA7) #4, !noalias !189
  %_7.i.i.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i.1.i, double noundef %_9.i.i.i, double noundef 0x3EC71DDF83299B88) #4, !noalias !189
  %_7.i.i.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i.2.i, double noundef %_9.i.i.i, double noundef 0x3EFA01A017B8BB36) #4, !noalias !189
  %_7.i.i.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i.3.i, double noundef %_9.i.i.i, double noundef 0x3F2A01A01AFEF285) #4, !noalias !189
  %_7.i.i.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i.4.i, double noundef %_9.i.i.i, double noundef 0x3F56C16C16C1F19C) #4, !noalias !189
  %_7.i.i.i.6.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i.5.i, double noundef %_9.i.i.i, double noundef 0x3F8111111110F69D) #4, !noalias !189
  %_7.i.i.i.7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i.6.i, double noundef %_9.i.i.i, double noundef 0x3FA555555555553E) #4, !noalias !189
  %_7.i.i.i.8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i.7.i, double noundef %_9.i.i.i, double noundef 0x3FC5555555555559) #4, !noalias !189
  %_7.i.i.i.9.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i.8.i, double noundef %_9.i.i.i, double noundef 5.000000e-01) #4, !noalias !189
  %_11.i.i.i = fmul double %_9.i.i.i, %_9.i.i.i
  %_8.i.i16.i = bitcast double %rounded.i.i.i to i64
  %_7.i.i17.i = trunc i64 %_8.i.i16.i to i32
  %_10.i.i18.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_11.i.i.i, double noundef %_7.i.i.i.9.i, double noundef %rest1.i.i.i) #4, !noalias !186
  %_6.i.i.i = fadd double %rest.i.i.i, 1.000000e+00
  %_8.i1.i.i = fadd double %_6.i.i.i, -1.000000e+00
  %_7.i2.i.i = fsub double %rest.i.i.i, %_8.i1.i.i
  %_9.i3.i.i = fadd double %_7.i2.i.i, %_10.i.i18.i
  %_2.i.i.i = fadd double %_6.i.i.i, %_9.i3.i.i
  %_10.i4.i.i = ashr i32 %_7.i.i17.i, 1
  %_17.i.i.i = shl i32 %_10.i4.i.i, 20
  %_15.i.i.i = add i32 %_17.i.i.i, 1072693248
  %_12.i.i.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_15.i.i.i) #4, !noalias !192
  %_11.i5.i.i = fmul double %_12.i.i.i, %_2.i.i.i
  %_14.i.i.i = sub i32 %_7.i.i17.i, %_10.i4.i.i
  %_20.i.i.i = shl i32 %_14.i.i.i, 20
  %_18.i.i.i = add i32 %_20.i.i.i, 1072693248
  %_13.i.i.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_18.i.i.i) #4, !noalias !192
  %_0.i.i.i = fmul double %_13.i.i.i, %_11.i5.i.i
  %_5.i38.i = tail call noundef double @warpfold_primitive_rint_f64(double noundef %_5) #4
  %is_integer.i.i = fcmp oeq double %_5.i38.i, %_5
  %_9.i39.i = fmul double %_5, 5.000000e-01
  %_8.i40.i = tail call noundef double @warpfold_primitive_rint_f64(double noundef %_9.i39.i) #4
  %_7.i41.i = fcmp une double %_8.i40.i, %_9.i39.i
  %is_odd.i.i = and i1 %is_integer.i.i, %_7.i41.i
  %_12.i42.i = fcmp oeq float %b, 0.000000e+00
  %_13.i43.i = fcmp oeq float %a, 1.000000e+00
  %_11.i.i = or i1 %_13.i43.i, %_12.i42.i
  %_15.i44.i = fcmp oeq float %a, -1.000000e+00
  %_14.i45.i = and i1 %_15.i44.i, %is_integer.i.i
  %is_one.i.i = or i1 %_11.i.i, %_14.i45.i
  %_17.i46.i = tail call i1 @llvm.is.fpclass.f64(double %_4, i32 8)
  %_20.i47.i = xor i1 %is_integer.i.i, true
  %is_complex.i.i = and i1 %_17.i46.i, %_20.i47.i
  %10 = select i1 %is_one.i.i, double 1.000000e+00, double %_0.i.i.i, !unpredictable !2
  %11 = tail call double @llvm.copysign.f64(double %10, double %_4)
  %12 = select i1 %is_odd.i.i, double %11, double %10, !unpredictable !2
  %13 = fptrunc double %12 to float
  %_0 = select i1 %is_complex.i.i, float 0x7FF8000000000000, float %13, !unpredictable !2
  ret float %_0
}

; Function Attrs: nounwind
define noundef float @warpfold_rsqrt_f32(float noundef %x) unnamed_addr #0 {
start:
  %_4 = fcmp olt float %x, 0x3810000000000000
  %_6 = fmul float %x, 0x4170000000000000
  %0 = select i1 %_4, float %_6, float %x, !unpredictable !2
  %_2 = tail call noundef float @warpfold_primitive_rsqrt_approx(float noundef %0) #4
  %_3 = fmul float %_2, 4.096000e+03
  %1 = select i1 %_4, float %_3, float %_2, !unpredictable !2
  ret float %1
}

; Function Attrs: nounwind
define noundef double @warpfold_rsqrt_f64(double noundef %x) unnamed_addr #0 {
start:
  %_2 = tail call noundef double @warpfold_primitive_sqrt_f64(double noundef %x) #4
  %_0 = fdiv double 1.000000e+00, %_2
  ret double %_0
}

; Function Attrs: nounwind
define noundef float @warpfold_rsqrt_precise_f32(float noundef %x) unnamed_addr #0 {
start:
  %_3 = fpext float %x to double
  %_4 = tail call noundef double @warpfold_primitive_sqrt_f64(double noundef %_3) #4
  %_2 = fdiv double 1.000000e+00, %_4
  %_0 = fptrunc double %_2 to float
  ret float %_0
}

; Function Attrs: nounwind
define noundef float @warpfold_sigmoid_f32(float noundef %x) unnamed_addr #0 {
start:
  %_4 = fmul float %x, 0xBFF7154760000000
  %_3 = tail call noundef float @warpfold_primitive_ex2_approx(float noundef %_4) #4
  %_2 = fadd float %_3, 1.000000e+00
  %_0 = tail call noundef float @warpfold_primitive_rcp_approx(float noundef %_2) #4
  ret float %_0
}

; Function Attrs: nounwind
define noundef double @warpfold_sigmoid_f64(double noundef %x) unnamed_addr #0 {
start:
  %0 = tail call double @llvm.fabs.f64(double %x)
  %_4.i.i = fcmp ogt double %0, 7.500000e+02
  %_10.i2.i = tail call noundef i32 @warpfold_primitive_high_half(double noundef %x) #4
  %_9.i3.i = and i32 %_10.i2.i, 2147483647
  %1 = select i1 %_4.i.i, i32 1082617856, i32 %_9.i3.i, !unpredictable !2
  %_11.i4.i = tail call noundef i32 @warpfold_primitive_low_half(double noundef %x) #4
  %_0.i.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef %_11.i4.i, i32 noundef %1) #4
  %_4.i = fneg double %_0.i.i
  %rounded.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_4.i, double noundef 0x3FF71547652B82FE, double noundef 0x4338000000000000) #4, !noalias !195
  %count.i.i = fsub double 0x4338000000000000, %rounded.i.i
  %rest.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0x3FE62E42FEFA39EF, double noundef %_4.i) #4, !noalias !195
  %rest1.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0x3C7ABC9E3B39803F, double noundef -0.000000e+00) #4, !noalias !195
  %_9.i.i = fadd double %rest.i.i, %rest1.i.i
  %_7.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3E21EE8913488113, double noundef %_9.i.i, double noundef 0x3E5AF5F0597B0266) #4, !noalias !198
  %_7.i.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i, double noundef %_9.i.i, double noundef 0x3E927E5366781DA7) #4, !noalias !198
  %_7.i.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.1.i, double noundef %_9.i.i, double noundef 0x3EC71DDF83299B88) #4, !noalias !198
  %_7.i.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.2.i, double noundef %_9.i.i, double noundef 0x3EFA01A017B8BB36) #4, !noalias !198
  %_7.i.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.3.i, double noundef %_9.i.i, double noundef 0x3F2A01A01AFEF285) #4, !noalias !198
  %_7.i.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.4.i, double noundef %_9.i.i, double noundef 0x3F56C16C16C1F19C) #4, !noalias !198
  %_7.i.i.6.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.5.i, double noundef %_9.i.i, double noundef 0x3F8111111110F69D) #4, !noalias !198
  %_7.i.i.7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.6.i, double noundef %_9.i.i, double noundef 0x3FA555555555553E) #4, !noalias !198
  %_7.i.i.8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.7.i, double noundef %_9.i.i, double noundef 0x3FC5555555555559) #4, !noalias !198
  %_7.i.i.9.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.8.i, double noundef %_9.i.i, double noundef 5.000000e-01) #4, !noalias !198
  %_11.i.i = fmul double %_9.i.i, %_9.i.i
  %_8.i.i = bitcast double %rounded.i.i to i64
  %_7.i.i = trunc i64 %_8.i.i to i32
  %_10.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_11.i.i, double noundef %_7.i.i.9.i, double noundef %rest1.i.i) #4, !noalias !195
  %_7.i = fadd double %rest.i.i, %_10.i.i
  %mantissa.i = fadd double %_7.i, 1.000000e+00
  %below.i = fcmp olt double %x, 0.000000e+00
  %2 = select i1 %below.i, double %mantissa.i, double 1.000000e+00, !unpredictable !2
  %_15.i = icmp sgt i32 %_7.i.i, -64
  %3 = shl i32 %_7.i.i, 20
  %4 = add i32 %3, 1072693248
  %_13.sroa.0.0.i = select i1 %_15.i, i32 %4, i32 1005584384
  %_12.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_13.sroa.0.0.i) #4
  %_11.i = fmul double %_12.i, %mantissa.i
  %_5.i.i = fadd double %_11.i, 1.000000e+00
  %_4.i.i.i = fptrunc double %_5.i.i to float
  %_3.i.i.i = tail call noundef float @warpfold_primitive_rcp_approx(float noundef %_4.i.i.i) #4
  %guess.i.i.i = fpext float %_3.i.i.i to double
  %_6.i.i.i = fneg double %_5.i.i
  %shortfall.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_6.i.i.i, double noundef %guess.i.i.i, double noundef 1.000000e+00) #4
  %_7.i.i5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %shortfall.i.i.i, double noundef %shortfall.i.i.i, double noundef %shortfall.i.i.i) #4
  %_0.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %guess.i.i.i, double noundef %_7.i.i5.i, double noundef %guess.i.i.i) #4
  %guess.i.i = fmul double %2, %_0.i.i.i
  %_8.i6.i = fneg double %guess.i.i
  %_9.i7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_8.i6.i, double noundef 1.000000e+00, double noundef %2) #4
  %_7.i8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_8.i6.i, double noundef %_11.i, double noundef %_9.i7.i) #4
  %_0.i9.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i8.i, double noundef %_0.i.i.i, double noundef %guess.i.i) #4
  %5 = select i1 %below.i, i32 %_7.i.i, i32 0, !unpredictable !2
  %_19.i = ashr i32 %5, 1
  %_26.i = shl i32 %_19.i, 20
  %_24.i = add i32 %_26.i, 1072693248
  %_21.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_24.i) #4
  %_20.i = fmul double %_0.i9.i, %_21.i
  %_23.i = sub i32 %5, %_19.i
  %_29.i = shl i32 %_23.i, 20
  %_27.i = add i32 %_29.i, 1072693248
  %_22.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_27.i) #4
  %_0.i = fmul double %_20.i, %_22.i
  ret double %_0.i
}

; Function Attrs: nounwind
define noundef float @warpfold_sigmoid_precise_f32(float noundef %x) unnamed_addr #0 {
start:
  %_3 = fpext float %x to double
  %0 = tail call double @llvm.fabs.f64(double %_3)
  %_4.i.i = fcmp ogt double %0, 7.500000e+02
  %_10.i2.i = tail call noundef i32 @warpfold_primitive_high_half(double noundef %_3) #4
  %_9.i3.i = and i32 %_10.i2.i, 2147483647
  %1 = select i1 %_4.i.i, i32 1082617856, i32 %_9.i3.i, !unpredictable !2
  %_11.i4.i = tail call noundef i32 @warpfold_primitive_low_half(double noundef %_3) #4
  %_0.i.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef %_11.i4.i, i32 noundef %1) #4
  %_4.i = fneg double %_0.i.i
  %rounded.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_4.i, double noundef 0x3FF71547652B82FE, double noundef 0x4338000000000000) #4, !noalias !201
  %count.i.i = fsub double 0x4338000000000000, %rounded.i.i
  %rest.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0x3FE62E42FEFA39EF, double noundef %_4.i) #4, !noalias !201
  %rest1.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0x3C7ABC9E3B39803F, double noundef -0.000000e+00) #4, !noalias !201
  %_9.i.i = fadd double %rest.i.i, %rest1.i.i
  %_7.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3E21EE8913488113, double noundef %_9.i.i, double noundef 0x3E5AF5F0597B0266) #4, !noalias !204
  %_7.i.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i, double noundef %_9.i.i, double noundef 0x3E927E5366781DA7) #4, !noalias !204
  %_7.i.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.1.i, double noundef %_9.i.i, double noundef 0x3EC71DDF83299B88) #4, !noalias !204
  %_7.i.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.2.i, double noundef %_9.i.i, double noundef 0x3EFA01A017B8BB36) #4, !noalias !204
  %_7.i.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.3.i, double noundef %_9.i.i, double noundef 0x3F2A01A01AFEF285) #4, !noalias !204
  %_7.i.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.4.i, double noundef %_9.i.i, double noundef 0x3F56C16C16C1F19C) #4, !noalias !204
  %_7.i.i.6.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.5.i, double noundef %_9.i.i, double noundef 0x3F8111111110F69D) #4, !noalias !204
  %_7.i.i.7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.6.i, double noundef %_9.i.i, double noundef 0x3FA555555555553E) #4, !noalias !204
  %_7.i.i.8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.7.i, double noundef %_9.i.i, double noundef 0x3FC5555555555559) #4, !noalias !204
  %_7.i.i.9.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.8.i, double noundef %_9.i.i, double noundef 5.000000e-01) #4, !noalias !204
  %_11.i.i = fmul double %_9.i.i, %_9.i.i
  %_8.i.i = bitcast double %rounded.i.i to i64
  %_7.i.i = trunc i64 %_8.i.i to i32
  %_10.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_11.i.i, double noundef %_7.i.i.9.i, double noundef %rest1.i.i) #4, !noalias !201
  %_7.i = fadd double %rest.i.i, %_10.i.i
  %mantissa.i = fadd double %_7.i, 1.000000e+00
  %below.i = fcmp olt float %x, 0.000000e+00
  %2 = select i1 %below.i, double %mantissa.i, double 1.000000e+00, !unpredictable !2
  %_15.i = icmp sgt i32 %_7.i.i, -64
  %3 = shl i32 %_7.i.i, 20
  %4 = add i32 %3, 1072693248
  %_13.sroa.0.0.i = select i1 %_15.i, i32 %4, i32 1005584384
  %_12.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_13.sroa.0.0.i) #4
  %_11.i = fmul double %_12.i, %mantissa.i
  %_5.i.i = fadd double %_11.i, 1.000000e+00
  %_4.i.i.i = fptrunc double %_5.i.i to float
  %_3.i.i.i = tail call noundef float @warpfold_primitive_rcp_approx(float noundef %_4.i.i.i) #4
  %guess.i.i.i = fpext float %_3.i.i.i to double
  %_6.i.i.i = fneg double %_5.i.i
  %shortfall.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_6.i.i.i, double noundef %guess.i.i.i, double noundef 1.000000e+00) #4
  %_7.i.i5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %shortfall.i.i.i, double noundef %shortfall.i.i.i, double noundef %shortfall.i.i.i) #4
  %_0.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %guess.i.i.i, double noundef %_7.i.i5.i, double noundef %guess.i.i.i) #4
  %guess.i.i = fmul double %2, %_0.i.i.i
  %_8.i6.i = fneg double %guess.i.i
  %_9.i7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_8.i6.i, double noundef 1.000000e+00, double noundef %2) #4
  %_7.i8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_8.i6.i, double noundef %_11.i, double noundef %_9.i7.i) #4
  %_0.i9.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i8.i, double noundef %_0.i.i.i, double noundef %guess.i.i) #4
  %5 = select i1 %below.i, i32 %_7.i.i, i32 0, !unpredictable !2
  %_19.i = ashr i32 %5, 1
  %_26.i = shl i32 %_19.i, 20
  %_24.i = add i32 %_26.i, 1072693248
  %_21.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_24.i) #4
  %_20.i = fmul double %_0.i9.i, %_21.i
  %_23.i = sub i32 %5, %_19.i
  %_29.i = shl i32 %_23.i, 20
  %_27.i = add i32 %_29.i, 1072693248
  %_22.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_27.i) #4
  %_0.i = fmul double %_20.i, %_22.i
  %_0 = fptrunc double %_0.i to float
  ret float %_0
}

; Function Attrs: nounwind
define noundef float @warpfold_sin_f32(float noundef %x) unnamed_addr #0 {
start:
  %0 = tail call float @llvm.fabs.f32(float %x)
  %_3.i = fcmp ult float %0, 6.553600e+04
  br i1 %_3.i, label %bb4.i, label %bb1.i

bb4.i:                                            ; preds = %start
  %1 = tail call noundef float @warpfold_primitive_fma_f32(float noundef %x, float noundef 0x3FD45F3060000000, float noundef 0x4168000000000000) #4
  %_18.i = fadd float %1, 0xC168000000000000
  %quarters.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_18.i, float noundef 2.000000e+00, float noundef 0.000000e+00) #4
  %rest1.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %quarters.i, float noundef 0xBFF921FB60000000, float noundef %x) #4
  %_23.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %quarters.i, float noundef 0x3E6777A5C0000000, float noundef %rest1.i) #4
  %rest2.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %quarters.i, float noundef 0x3CDEE59DA0000000, float noundef %_23.i) #4
  %_25.i = fcmp oeq float %x, 0.000000e+00
  %2 = select i1 %_25.i, float %x, float %rest2.i, !unpredictable !2
  %3 = bitcast float %1 to i32
  br label %bb20.i

bb1.i:                                            ; preds = %start
  %_5.i.i = bitcast float %x to i32
  %_4.i.i = and i32 %_5.i.i, 8388607
  %_3.i.i = or disjoint i32 %_4.i.i, 8388608
  %mantissa.i.i = zext nneg i32 %_3.i.i to i64
  %_8.i5.i = bitcast float %0 to i32
  %_7.i6.i = lshr i32 %_8.i5.i, 23
  %4 = and i32 %_8.i5.i, 536870912
  %.not = icmp eq i32 %4, 0
  %5 = select i1 %.not, i64 4905873532058587637, i64 3809412908309649724, !unpredictable !2
  %6 = select i1 %.not, i64 699970842190, i64 4905873532058587637, !unpredictable !2
  %7 = select i1 %.not, i64 1904706454154824862, i64 2434231878865245679, !unpredictable !2
  %_35.i.i = and i32 %_7.i6.i, 63
  %8 = zext nneg i32 %_35.i.i to i64
  %_36.i.i = shl i64 %5, %8
  %_39.i.i = xor i32 %_35.i.i, 63
  %9 = zext nneg i32 %_39.i.i to i64
  %_37.i.i = lshr i64 %7, %9
  %_16.i.i = or i64 %_37.i.i, %_36.i.i
  %_15.i.i = lshr i64 %_16.i.i, 32
  %low.i.i = mul nuw nsw i64 %_15.i.i, %mantissa.i.i
  %_40.i.i = shl i64 %6, %8
  %_42.i.i = lshr i64 %5, 1
  %_41.i.i = lshr i64 %_42.i.i, %9
  %_19.i.i = or i64 %_41.i.i, %_40.i.i
  %_18.i.i = mul i64 %_19.i.i, %mantissa.i.i
  %_20.i.i = lshr i64 %low.i.i, 32
  %turn.i.i = add i64 %_20.i.i, %_18.i.i
  %_21.i.i = fcmp olt float %x, 0.000000e+00
  %_22.i.i = sub i64 0, %turn.i.i
  %10 = select i1 %_21.i.i, i64 %_22.i.i, i64 %turn.i.i, !unpredictable !2
  %_12.i = shl i64 %10, 1
  %_10.i = sitofp i64 %_12.i to float
  %rest3.i = fmul float %_10.i, 0x3C0921FB60000000
  %11 = tail call noundef float @warpfold_primitive_fma_f32(float noundef %x, float noundef 0.000000e+00, float noundef %rest3.i) #4
  %_14.i = add i64 %10, 4611686018427387904
  %_13.i = lshr i64 %_14.i, 63
  %12 = trunc nuw nsw i64 %_13.i to i32
  br label %bb20.i

bb20.i:                                           ; preds = %bb4.i, %bb1.i
  %half_turns.sroa.0.0.i = phi i32 [ %12, %bb1.i ], [ %3, %bb4.i ]
  %rest.sroa.0.1.i = phi float [ %11, %bb1.i ], [ %2, %bb4.i ]
  %_29.i = bitcast float %rest.sroa.0.1.i to i32
  %_30.i = shl i32 %half_turns.sroa.0.0.i, 31
  %_28.i = xor i32 %_30.i, %_29.i
  %rest4.i = bitcast i32 %_28.i to float
  %_31.i = fmul float %rest4.i, %rest4.i
  %_7.i.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef 0x3EC5D819A0000000, float noundef %_31.i, float noundef 0xBF29F6BF20000000) #4, !noalias !207
  %_7.i.i.1 = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_7.i.i, float noundef %_31.i, float noundef 0x3F8110EBE0000000) #4, !noalias !207
  %_7.i.i.2 = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_7.i.i.1, float noundef %_31.i, float noundef 0xBFC55554C0000000) #4, !noalias !207
  %_32.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_31.i, float noundef %_7.i.i.2, float noundef 1.000000e+00) #4
  %_0.i = fmul float %_32.i, %rest4.i
  ret float %_0.i
}

; Function Attrs: nounwind
define noundef double @warpfold_sin_f64(double noundef %x) unnamed_addr #0 {
start:
  %0 = tail call double @llvm.fabs.f64(double %x)
  %_2.i.i = fcmp ult double %0, 0x41D0000000000000
  br i1 %_2.i.i, label %bb4.i.i, label %bb1.i.i

bb4.i.i:                                          ; preds = %start
  %rounded.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %0, double noundef 0x3FE45F306DC9C883, double noundef 0x4338000000000000) #4, !noalias !210
  %count.i.i = fsub double 0x4338000000000000, %rounded.i.i
  %_38.i.i = fmul double %count.i.i, 0x3C91A62633145C07
  %_40.i.i = fneg double %_38.i.i
  %_39.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0x3C91A62633145C07, double noundef %_40.i.i) #4, !noalias !210
  %_12.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0x3FF921FB54442D18, double noundef %0) #4, !noalias !210
  %1 = fadd double %_38.i.i, %_12.i.i
  %_42.i.i = fsub double %1, %_38.i.i
  %_45.i.i = fsub double %1, %_42.i.i
  %_44.i.i = fsub double %_38.i.i, %_45.i.i
  %_46.i.i = fsub double %_12.i.i, %_42.i.i
  %_43.i.i = fadd double %_46.i.i, %_44.i.i
  %rest2.i.i = fadd double %_39.i.i, %_43.i.i
  %_14.i9.i = bitcast double %rounded.i.i to i64
  %2 = trunc i64 %_14.i9.i to i32
  %_15.i.i = fmul double %count.i.i, 0x391F1976B7ED8FBC
  %3 = fsub double %rest2.i.i, %_15.i.i
  br label %_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double12trigonometry3sin.exit

bb1.i.i:                                          ; preds = %start
  %_5.i.i.i = bitcast double %0 to i64
  %_4.i.i.i = and i64 %_5.i.i.i, 4503599627370495
  %_3.i.i.i = or disjoint i64 %_4.i.i.i, 4503599627370496
  %mantissa.i.i.i = zext nneg i64 %_3.i.i.i to i128
  %_8.i.i1.i = lshr i64 %_5.i.i.i, 52
  %_7.i.i2.i = trunc nuw nsw i64 %_8.i.i1.i to i32
  %skipped.i.i.i = add nsw i32 %_7.i.i2.i, -1053
  %4 = lshr i32 %skipped.i.i.i, 6
  %5 = trunc i32 %4 to i8
  %6 = and i8 %5, 8
  %_3.i.i.i.i.not.i = icmp eq i8 %6, 0
  %7 = select i1 %_3.i.i.i.i.not.i, i64 6881008996184373635, i64 5950075807209599263, !unpredictable !2
  %8 = select i1 %_3.i.i.i.i.not.i, i64 -4952687551313860940, i64 -1877584067592325238, !unpredictable !2
  %9 = select i1 %_3.i.i.i.i.not.i, i64 3001436845003633966, i64 6911386559354423275, !unpredictable !2
  %10 = select i1 %_3.i.i.i.i.not.i, i64 -3345579695433638735, i64 -3816317658110925154, !unpredictable !2
  %11 = select i1 %_3.i.i.i.i.not.i, i64 5607790803631925769, i64 751291266766917415, !unpredictable !2
  %12 = select i1 %_3.i.i.i.i.not.i, i64 -4916415978986915262, i64 403089686610938714, !unpredictable !2
  %13 = select i1 %_3.i.i.i.i.not.i, i64 4868463757730491358, i64 -493079150696333346, !unpredictable !2
  %14 = select i1 %_3.i.i.i.i.not.i, i64 3809412908309649724, i64 5997093331893455805, !unpredictable !2
  %15 = select i1 %_3.i.i.i.i.not.i, i64 4905873532058587637, i64 6881008996184373635, !unpredictable !2
  %16 = select i1 %_3.i.i.i.i.not.i, i64 699970842190, i64 -4952687551313860940, !unpredictable !2
  %17 = select i1 %_3.i.i.i.i.not.i, i64 5997093331893455804, i64 -8260436976013916420, !unpredictable !2
  %18 = and i8 %5, 4
  %_3.i.i.i.i33.not.i = icmp eq i8 %18, 0
  %19 = select i1 %_3.i.i.i.i33.not.i, i64 %11, i64 %7, !unpredictable !2
  %20 = select i1 %_3.i.i.i.i33.not.i, i64 %12, i64 %8, !unpredictable !2
  %21 = select i1 %_3.i.i.i.i33.not.i, i64 %13, i64 %9, !unpredictable !2
  %22 = select i1 %_3.i.i.i.i33.not.i, i64 %14, i64 %10, !unpredictable !2
  %23 = select i1 %_3.i.i.i.i33.not.i, i64 %15, i64 %11, !unpredictable !2
  %24 = select i1 %_3.i.i.i.i33.not.i, i64 %16, i64 %12, !unpredictable !2
  %25 = select i1 %_3.i.i.i.i33.not.i, i64 %10, i64 %17, !unpredictable !2
  %26 = and i8 %5, 2
  %_3.i.i.i.i59.not.i = icmp eq i8 %26, 0
  %27 = select i1 %_3.i.i.i.i59.not.i, i64 %21, i64 %19, !unpredictable !2
  %28 = select i1 %_3.i.i.i.i59.not.i, i64 %22, i64 %20, !unpredictable !2
  %29 = select i1 %_3.i.i.i.i59.not.i, i64 %23, i64 %21, !unpredictable !2
  %30 = select i1 %_3.i.i.i.i59.not.i, i64 %24, i64 %22, !unpredictable !2
  %31 = select i1 %_3.i.i.i.i59.not.i, i64 %20, i64 %25, !unpredictable !2
  %32 = and i32 %skipped.i.i.i, 64
  %_3.i.i.i.i80.not.i = icmp eq i32 %32, 0
  %33 = select i1 %_3.i.i.i.i80.not.i, i64 %28, i64 %27, !unpredictable !2
  %34 = select i1 %_3.i.i.i.i80.not.i, i64 %29, i64 %28, !unpredictable !2
  %35 = select i1 %_3.i.i.i.i80.not.i, i64 %30, i64 %29, !unpredictable !2
  %36 = select i1 %_3.i.i.i.i80.not.i, i64 %27, i64 %31, !unpredictable !2
  %_69.i.i.i = and i32 %skipped.i.i.i, 63
  %37 = zext nneg i32 %_69.i.i.i to i64
  %_70.i.i.i = shl i64 %35, %37
  %_72.i.i.i = lshr i64 %34, 1
  %_73.i.i.i = xor i32 %_69.i.i.i, 63
  %38 = zext nneg i32 %_73.i.i.i to i64
  %_71.i.i.i = lshr i64 %_72.i.i.i, %38
  %_68.i.i.i = or i64 %_71.i.i.i, %_70.i.i.i
  %_67.i.i.i = zext i64 %_68.i.i.i to i128
  %_23.i.i.i = shl nuw i128 %_67.i.i.i, 64
  %_76.i.i.i = shl i64 %34, %37
  %_78.i.i.i = lshr i64 %33, 1
  %_77.i.i.i = lshr i64 %_78.i.i.i, %38
  %_75.i.i.i = or i64 %_77.i.i.i, %_76.i.i.i
  %_74.i.i.i = zext i64 %_75.i.i.i to i128
  %_81.i.i.i = shl i64 %33, %37
  %_83.i.i.i = lshr i64 %36, 1
  %_82.i.i.i = lshr i64 %_83.i.i.i, %38
  %_80.i.i.i = or i64 %_82.i.i.i, %_81.i.i.i
  %_79.i.i.i = zext i64 %_80.i.i.i to i128
  %_27.i.i.i = mul nuw nsw i128 %_79.i.i.i, %mantissa.i.i.i
  %_26.i.i.i = lshr i128 %_27.i.i.i, 64
  %reass.add.i = or disjoint i128 %_23.i.i.i, %_74.i.i.i
  %reass.mul.i = mul i128 %reass.add.i, %mantissa.i.i.i
  %_0.i.i.i = add i128 %reass.mul.i, %_26.i.i.i
  %_6.i.i = shl i128 %_0.i.i.i, 2
  %_21.i.i = lshr i128 %_6.i.i, 64
  %_20.i3.i = trunc nuw i128 %_21.i.i to i64
  %_19.i4.i = ashr i64 %_20.i3.i, 16
  %_18.i5.i = sitofp i64 %_19.i4.i to double
  %_17.i6.i = fmul double %_18.i5.i, 0x3CF0000000000000
  %_26.i.i = lshr i128 %_6.i.i, 32
  %_25.i.i = trunc i128 %_26.i.i to i64
  %_24.i.i = and i64 %_25.i.i, 281474976710655
  %_23.i.i = uitofp nneg i64 %_24.i.i to double
  %_22.i.i = fmul double %_23.i.i, 0x39F0000000000000
  %_29.i.i = trunc i128 %_6.i.i to i32
  %_28.i.i = uitofp i32 %_29.i.i to double
  %_27.i.i = fmul double %_28.i.i, 0x37F0000000000000
  %_30.i.i = fadd double %_17.i6.i, %_22.i.i
  %39 = fsub double %_17.i6.i, %_30.i.i
  %_31.i.i = fadd double %_22.i.i, %39
  %_33.i.i = fadd double %_27.i.i, %_31.i.i
  %_34.i.i = fadd double %_30.i.i, %_33.i.i
  %40 = fsub double %_30.i.i, %_34.i.i
  %_35.i.i = fadd double %_33.i.i, %40
  %high.i.i = fmul double %_34.i.i, 0x3FF921FB54442D18
  %_9.i10.i = fneg double %high.i.i
  %_8.i11.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_34.i.i, double noundef 0x3FF921FB54442D18, double noundef %_9.i10.i) #4, !noalias !210
  %low.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_35.i.i, double noundef 0x3FF921FB54442D18, double noundef %_8.i11.i) #4, !noalias !210
  %_4.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_34.i.i, double noundef 0x3C91A62633145C07, double noundef %low.i.i) #4, !noalias !210
  %_7.i7.i = fmul double %0, 0.000000e+00
  %41 = fadd double %_7.i7.i, %_4.i.i
  %_9.i.i = add i128 %_0.i.i.i, 42535295865117307932921825928971026432
  %_8.i8.i = lshr i128 %_9.i.i, 126
  %42 = trunc nuw nsw i128 %_8.i8.i to i32
  br label %_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double12trigonometry3sin.exit

_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double12trigonometry3sin.exit: ; preds = %bb4.i.i, %bb1.i.i
  %rest1.sroa.0.0.i.i = phi double [ %41, %bb1.i.i ], [ %3, %bb4.i.i ]
  %rest.sroa.0.0.i.i = phi double [ %high.i.i, %bb1.i.i ], [ %1, %bb4.i.i ]
  %quarters.sroa.0.0.i.i = phi i32 [ %42, %bb1.i.i ], [ %2, %bb4.i.i ]
  %_49.i.i = fadd double %rest1.sroa.0.0.i.i, %rest.sroa.0.0.i.i
  %square.i.i = fmul double %_49.i.i, %_49.i.i
  %_7.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3DE5D8E6BA49F176, double noundef %square.i.i, double noundef 0xBE5AE5E55E1DEB67) #4, !noalias !213
  %_7.i.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i, double noundef %square.i.i, double noundef 0x3EC71DE3562070F6) #4, !noalias !213
  %_7.i.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.1.i, double noundef %square.i.i, double noundef 0xBF2A01A019BF77AA) #4, !noalias !213
  %_7.i.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.2.i, double noundef %square.i.i, double noundef 0x3F8111111110F79F) #4, !noalias !213
  %_7.i.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.3.i, double noundef %square.i.i, double noundef 0xBFC5555555555548) #4, !noalias !213
  %_51.i.i = fsub double %_49.i.i, %rest.sroa.0.0.i.i
  %_50.i.i = fsub double %rest1.sroa.0.0.i.i, %_51.i.i
  %_8.i.i = fmul double %_49.i.i, %square.i.i
  %_7.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_8.i.i, double noundef %_7.i.i.4.i, double noundef %_50.i.i) #4
  %_7.i10.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0xBDA8F73A2EC025FE, double noundef %square.i.i, double noundef 0x3E21EE96981D9250) #4, !noalias !216
  %_7.i10.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i10.i.i, double noundef %square.i.i, double noundef 0xBE927E4F72657D5B) #4, !noalias !216
  %_7.i10.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i10.i.1.i, double noundef %square.i.i, double noundef 0x3EFA01A019B25B36) #4, !noalias !216
  %_7.i10.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i10.i.2.i, double noundef %square.i.i, double noundef 0xBF56C16C16C13B46) #4, !noalias !216
  %_7.i10.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i10.i.3.i, double noundef %square.i.i, double noundef 0x3FA5555555555539) #4, !noalias !216
  %_7.i10.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i10.i.4.i, double noundef %square.i.i, double noundef -5.000000e-01) #4, !noalias !216
  %sine.i.i = fadd double %_49.i.i, %_7.i.i
  %_14.i.i = fneg double %_49.i.i
  %_13.i.i = fmul double %_50.i.i, %_14.i.i
  %_11.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %square.i.i, double noundef %_7.i10.i.5.i, double noundef %_13.i.i) #4
  %cosine.i.i = fadd double %_11.i.i, 1.000000e+00
  %_17.i.i = and i32 %quarters.sroa.0.0.i.i, 1
  %_16.i.i = icmp eq i32 %_17.i.i, 0
  %43 = select i1 %_16.i.i, double %sine.i.i, double %cosine.i.i, !unpredictable !2
  %_19.i.i = and i32 %quarters.sroa.0.0.i.i, 2
  %_18.i.i = icmp eq i32 %_19.i.i, 0
  %_20.i.i = fneg double %43
  %44 = select i1 %_18.i.i, double %43, double %_20.i.i, !unpredictable !2
  %_10.i = bitcast double %x to i64
  %_7.i = icmp slt i64 %_10.i, 0
  %_8.i = fneg double %44
  %45 = select i1 %_7.i, double %_8.i, double %44, !unpredictable !2
  ret double %45
}

; Function Attrs: nounwind
define noundef float @warpfold_sin_precise_f32(float noundef %x) unnamed_addr #0 {
start:
  %0 = tail call float @llvm.fabs.f32(float %x)
  %1 = fpext float %0 to double
  %_2.i.i = fcmp ult float %0, 0x41D0000000000000
  br i1 %_2.i.i, label %bb4.i.i, label %bb1.i.i

bb4.i.i:                                          ; preds = %start
  %rounded.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %1, double noundef 0x3FE45F306DC9C883, double noundef 0x4338000000000000) #4, !noalias !219
  %count.i.i = fsub double 0x4338000000000000, %rounded.i.i
  %_38.i.i = fmul double %count.i.i, 0x3C91A62633145C07
  %_40.i.i = fneg double %_38.i.i
  %_39.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0x3C91A62633145C07, double noundef %_40.i.i) #4, !noalias !219
  %_12.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0x3FF921FB54442D18, double noundef %1) #4, !noalias !219
  %2 = fadd double %_38.i.i, %_12.i.i
  %_42.i.i = fsub double %2, %_38.i.i
  %_45.i.i = fsub double %2, %_42.i.i
  %_44.i.i = fsub double %_38.i.i, %_45.i.i
  %_46.i.i = fsub double %_12.i.i, %_42.i.i
  %_43.i.i = fadd double %_46.i.i, %_44.i.i
  %rest2.i.i = fadd double %_39.i.i, %_43.i.i
  %_14.i9.i = bitcast double %rounded.i.i to i64
  %3 = trunc i64 %_14.i9.i to i32
  %_15.i.i = fmul double %count.i.i, 0x391F1976B7ED8FBC
  %4 = fsub double %rest2.i.i, %_15.i.i
  br label %_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double12trigonometry3sin.exit

bb1.i.i:                                          ; preds = %start
  %_5.i.i.i = bitcast double %1 to i64
  %_4.i.i.i = and i64 %_5.i.i.i, 4503599627370495
  %_3.i.i.i = or disjoint i64 %_4.i.i.i, 4503599627370496
  %mantissa.i.i.i = zext nneg i64 %_3.i.i.i to i128
  %_8.i.i1.i = lshr i64 %_5.i.i.i, 52
  %_7.i.i2.i = trunc nuw nsw i64 %_8.i.i1.i to i32
  %skipped.i.i.i = add nsw i32 %_7.i.i2.i, -1053
  %5 = lshr i32 %skipped.i.i.i, 6
  %6 = trunc i32 %5 to i8
  %7 = and i8 %6, 8
  %_3.i.i.i.i.not.i = icmp eq i8 %7, 0
  %8 = select i1 %_3.i.i.i.i.not.i, i64 6881008996184373635, i64 5950075807209599263, !unpredictable !2
  %9 = select i1 %_3.i.i.i.i.not.i, i64 -4952687551313860940, i64 -1877584067592325238, !unpredictable !2
  %10 = select i1 %_3.i.i.i.i.not.i, i64 3001436845003633966, i64 6911386559354423275, !unpredictable !2
  %11 = select i1 %_3.i.i.i.i.not.i, i64 -3345579695433638735, i64 -3816317658110925154, !unpredictable !2
  %12 = select i1 %_3.i.i.i.i.not.i, i64 5607790803631925769, i64 751291266766917415, !unpredictable !2
  %13 = select i1 %_3.i.i.i.i.not.i, i64 -4916415978986915262, i64 403089686610938714, !unpredictable !2
  %14 = select i1 %_3.i.i.i.i.not.i, i64 4868463757730491358, i64 -493079150696333346, !unpredictable !2
  %15 = select i1 %_3.i.i.i.i.not.i, i64 3809412908309649724, i64 5997093331893455805, !unpredictable !2
  %16 = select i1 %_3.i.i.i.i.not.i, i64 4905873532058587637, i64 6881008996184373635, !unpredictable !2
  %17 = select i1 %_3.i.i.i.i.not.i, i64 699970842190, i64 -4952687551313860940, !unpredictable !2
  %18 = select i1 %_3.i.i.i.i.not.i, i64 5997093331893455804, i64 -8260436976013916420, !unpredictable !2
  %19 = and i8 %6, 4
  %_3.i.i.i.i33.not.i = icmp eq i8 %19, 0
  %20 = select i1 %_3.i.i.i.i33.not.i, i64 %12, i64 %8, !unpredictable !2
  %21 = select i1 %_3.i.i.i.i33.not.i, i64 %13, i64 %9, !unpredictable !2
  %22 = select i1 %_3.i.i.i.i33.not.i, i64 %14, i64 %10, !unpredictable !2
  %23 = select i1 %_3.i.i.i.i33.not.i, i64 %15, i64 %11, !unpredictable !2
  %24 = select i1 %_3.i.i.i.i33.not.i, i64 %16, i64 %12, !unpredictable !2
  %25 = select i1 %_3.i.i.i.i33.not.i, i64 %17, i64 %13, !unpredictable !2
  %26 = select i1 %_3.i.i.i.i33.not.i, i64 %11, i64 %18, !unpredictable !2
  %27 = and i8 %6, 2
  %_3.i.i.i.i59.not.i = icmp eq i8 %27, 0
  %28 = select i1 %_3.i.i.i.i59.not.i, i64 %22, i64 %20, !unpredictable !2
  %29 = select i1 %_3.i.i.i.i59.not.i, i64 %23, i64 %21, !unpredictable !2
  %30 = select i1 %_3.i.i.i.i59.not.i, i64 %24, i64 %22, !unpredictable !2
  %31 = select i1 %_3.i.i.i.i59.not.i, i64 %25, i64 %23, !unpredictable !2
  %32 = select i1 %_3.i.i.i.i59.not.i, i64 %21, i64 %26, !unpredictable !2
  %33 = and i32 %skipped.i.i.i, 64
  %_3.i.i.i.i80.not.i = icmp eq i32 %33, 0
  %34 = select i1 %_3.i.i.i.i80.not.i, i64 %29, i64 %28, !unpredictable !2
  %35 = select i1 %_3.i.i.i.i80.not.i, i64 %30, i64 %29, !unpredictable !2
  %36 = select i1 %_3.i.i.i.i80.not.i, i64 %31, i64 %30, !unpredictable !2
  %37 = select i1 %_3.i.i.i.i80.not.i, i64 %28, i64 %32, !unpredictable !2
  %_69.i.i.i = and i32 %skipped.i.i.i, 63
  %38 = zext nneg i32 %_69.i.i.i to i64
  %_70.i.i.i = shl i64 %36, %38
  %_72.i.i.i = lshr i64 %35, 1
  %_73.i.i.i = xor i32 %_69.i.i.i, 63
  %39 = zext nneg i32 %_73.i.i.i to i64
  %_71.i.i.i = lshr i64 %_72.i.i.i, %39
  %_68.i.i.i = or i64 %_71.i.i.i, %_70.i.i.i
  %_67.i.i.i = zext i64 %_68.i.i.i to i128
  %_23.i.i.i = shl nuw i128 %_67.i.i.i, 64
  %_76.i.i.i = shl i64 %35, %38
  %_78.i.i.i = lshr i64 %34, 1
  %_77.i.i.i = lshr i64 %_78.i.i.i, %39
  %_75.i.i.i = or i64 %_77.i.i.i, %_76.i.i.i
  %_74.i.i.i = zext i64 %_75.i.i.i to i128
  %_81.i.i.i = shl i64 %34, %38
  %_83.i.i.i = lshr i64 %37, 1
  %_82.i.i.i = lshr i64 %_83.i.i.i, %39
  %_80.i.i.i = or i64 %_82.i.i.i, %_81.i.i.i
  %_79.i.i.i = zext i64 %_80.i.i.i to i128
  %_27.i.i.i = mul nuw nsw i128 %_79.i.i.i, %mantissa.i.i.i
  %_26.i.i.i = lshr i128 %_27.i.i.i, 64
  %reass.add.i = or disjoint i128 %_23.i.i.i, %_74.i.i.i
  %reass.mul.i = mul i128 %reass.add.i, %mantissa.i.i.i
  %_0.i.i.i = add i128 %reass.mul.i, %_26.i.i.i
  %_6.i.i = shl i128 %_0.i.i.i, 2
  %_21.i.i = lshr i128 %_6.i.i, 64
  %_20.i3.i = trunc nuw i128 %_21.i.i to i64
  %_19.i4.i = ashr i64 %_20.i3.i, 16
  %_18.i5.i = sitofp i64 %_19.i4.i to double
  %_17.i6.i = fmul double %_18.i5.i, 0x3CF0000000000000
  %_26.i.i = lshr i128 %_6.i.i, 32
  %_25.i.i = trunc i128 %_26.i.i to i64
  %_24.i.i = and i64 %_25.i.i, 281474976710655
  %_23.i.i = uitofp nneg i64 %_24.i.i to double
  %_22.i.i = fmul double %_23.i.i, 0x39F0000000000000
  %_29.i.i = trunc i128 %_6.i.i to i32
  %_28.i.i = uitofp i32 %_29.i.i to double
  %_27.i.i = fmul double %_28.i.i, 0x37F0000000000000
  %_30.i.i = fadd double %_17.i6.i, %_22.i.i
  %40 = fsub double %_17.i6.i, %_30.i.i
  %_31.i.i = fadd double %_22.i.i, %40
  %_33.i.i = fadd double %_27.i.i, %_31.i.i
  %_34.i.i = fadd double %_30.i.i, %_33.i.i
  %41 = fsub double %_30.i.i, %_34.i.i
  %_35.i.i = fadd double %_33.i.i, %41
  %high.i.i = fmul double %_34.i.i, 0x3FF921FB54442D18
  %_9.i10.i = fneg double %high.i.i
  %_8.i11.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_34.i.i, double noundef 0x3FF921FB54442D18, double noundef %_9.i10.i) #4, !noalias !219
  %low.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_35.i.i, double noundef 0x3FF921FB54442D18, double noundef %_8.i11.i) #4, !noalias !219
  %_4.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_34.i.i, double noundef 0x3C91A62633145C07, double noundef %low.i.i) #4, !noalias !219
  %_7.i7.i = fmul double %1, 0.000000e+00
  %42 = fadd double %_7.i7.i, %_4.i.i
  %_9.i.i = add i128 %_0.i.i.i, 42535295865117307932921825928971026432
  %_8.i8.i = lshr i128 %_9.i.i, 126
  %43 = trunc nuw nsw i128 %_8.i8.i to i32
  br label %_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double12trigonometry3sin.exit

_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double12trigonometry3sin.exit: ; preds = %bb4.i.i, %bb1.i.i
  %rest1.sroa.0.0.i.i = phi double [ %42, %bb1.i.i ], [ %4, %bb4.i.i ]
  %rest.sroa.0.0.i.i = phi double [ %high.i.i, %bb1.i.i ], [ %2, %bb4.i.i ]
  %quarters.sroa.0.0.i.i = phi i32 [ %43, %bb1.i.i ], [ %3, %bb4.i.i ]
  %_49.i.i = fadd double %rest1.sroa.0.0.i.i, %rest.sroa.0.0.i.i
  %square.i.i = fmul double %_49.i.i, %_49.i.i
  %_7.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3DE5D8E6BA49F176, double noundef %square.i.i, double noundef 0xBE5AE5E55E1DEB67) #4, !noalias !222
  %_7.i.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i, double noundef %square.i.i, double noundef 0x3EC71DE3562070F6) #4, !noalias !222
  %_7.i.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.1.i, double noundef %square.i.i, double noundef 0xBF2A01A019BF77AA) #4, !noalias !222
  %_7.i.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.2.i, double noundef %square.i.i, double noundef 0x3F8111111110F79F) #4, !noalias !222
  %_7.i.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.3.i, double noundef %square.i.i, double noundef 0xBFC5555555555548) #4, !noalias !222
  %_51.i.i = fsub double %_49.i.i, %rest.sroa.0.0.i.i
  %_50.i.i = fsub double %rest1.sroa.0.0.i.i, %_51.i.i
  %_8.i.i = fmul double %_49.i.i, %square.i.i
  %_7.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_8.i.i, double noundef %_7.i.i.4.i, double noundef %_50.i.i) #4
  %_7.i10.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0xBDA8F73A2EC025FE, double noundef %square.i.i, double noundef 0x3E21EE96981D9250) #4, !noalias !225
  %_7.i10.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i10.i.i, double noundef %square.i.i, double noundef 0xBE927E4F72657D5B) #4, !noalias !225
  %_7.i10.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i10.i.1.i, double noundef %square.i.i, double noundef 0x3EFA01A019B25B36) #4, !noalias !225
  %_7.i10.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i10.i.2.i, double noundef %square.i.i, double noundef 0xBF56C16C16C13B46) #4, !noalias !225
  %_7.i10.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i10.i.3.i, double noundef %square.i.i, double noundef 0x3FA5555555555539) #4, !noalias !225
  %_7.i10.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i10.i.4.i, double noundef %square.i.i, double noundef -5.000000e-01) #4, !noalias !225
  %sine.i.i = fadd double %_49.i.i, %_7.i.i
  %_14.i.i = fneg double %_49.i.i
  %_13.i.i = fmul double %_50.i.i, %_14.i.i
  %_11.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %square.i.i, double noundef %_7.i10.i.5.i, double noundef %_13.i.i) #4
  %cosine.i.i = fadd double %_11.i.i, 1.000000e+00
  %_17.i.i = and i32 %quarters.sroa.0.0.i.i, 1
  %_16.i.i = icmp eq i32 %_17.i.i, 0
  %44 = select i1 %_16.i.i, double %sine.i.i, double %cosine.i.i, !unpredictable !2
  %_19.i.i = and i32 %quarters.sroa.0.0.i.i, 2
  %_18.i.i = icmp eq i32 %_19.i.i, 0
  %_20.i.i = fneg double %44
  %45 = select i1 %_18.i.i, double %44, double %_20.i.i, !unpredictable !2
  %46 = bitcast float %x to i32
  %_7.i = icmp slt i32 %46, 0
  %_8.i = fneg double %45
  %47 = select i1 %_7.i, double %_8.i, double %45, !unpredictable !2
  %_0 = fptrunc double %47 to float
  ret float %_0
}

; Function Attrs: nounwind
define noundef float @warpfold_sqrt_f32(float noundef %x) unnamed_addr #0 {
start:
  %_0 = tail call noundef float @warpfold_primitive_sqrt_approx(float noundef %x) #4
  ret float %_0
}

; Function Attrs: nounwind
define noundef double @warpfold_sqrt_f64(double noundef %x) unnamed_addr #0 {
start:
  %_0 = tail call noundef double @warpfold_primitive_sqrt_f64(double noundef %x) #4
  ret double %_0
}

; Function Attrs: nounwind
define noundef float @warpfold_sqrt_precise_f32(float noundef %x) unnamed_addr #0 {
start:
  %_0 = tail call noundef float @warpfold_primitive_sqrt_f32(float noundef %x) #4
  ret float %_0
}

; Function Attrs: nounwind
define noundef float @warpfold_tanh_f32(float noundef %x) unnamed_addr #0 {
start:
  %0 = tail call float @llvm.fabs.f32(float %x)
  %_6.i = fmul float %0, 0x4007154760000000
  %_5.i = tail call noundef float @warpfold_primitive_ex2_approx(float noundef %_6.i) #4
  %_4.i = fadd float %_5.i, 1.000000e+00
  %_3.i = tail call noundef float @warpfold_primitive_rcp_approx(float noundef %_4.i) #4
  %far.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_3.i, float noundef -2.000000e+00, float noundef 1.000000e+00) #4
  %_12.i = fmul float %x, %x
  %_7.i.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef 0x3F90D50380000000, float noundef %_12.i, float noundef 0xBFAAF7CCE0000000) #4, !noalias !228
  %_7.i.1.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_7.i.i, float noundef %_12.i, float noundef 0x3FC10CEF60000000) #4, !noalias !228
  %_7.i.2.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_7.i.1.i, float noundef %_12.i, float noundef 0xBFD5554520000000) #4, !noalias !228
  %_8.i = fcmp olt float %0, 0x3FE19999A0000000
  %_13.i = tail call noundef float @warpfold_primitive_fma_f32(float noundef %_12.i, float noundef %_7.i.2.i, float noundef 1.000000e+00) #4
  %_10.i = fmul float %x, %_13.i
  %1 = tail call float @llvm.copysign.f32(float %far.i, float %x)
  %2 = select i1 %_8.i, float %_10.i, float %1, !unpredictable !2
  ret float %2
}

; Function Attrs: nounwind
define noundef double @warpfold_tanh_f64(double noundef %x) unnamed_addr #0 {
start:
  %0 = tail call double @llvm.fabs.f64(double %x)
  %_4.i.i = fcmp ogt double %0, 2.000000e+01
  %_10.i2.i = tail call noundef i32 @warpfold_primitive_high_half(double noundef %x) #4
  %_9.i3.i = and i32 %_10.i2.i, 2147483647
  %1 = select i1 %_4.i.i, i32 1077149696, i32 %_9.i3.i, !unpredictable !2
  %_11.i4.i = tail call noundef i32 @warpfold_primitive_low_half(double noundef %x) #4
  %_0.i.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef %_11.i4.i, i32 noundef %1) #4
  %_4.i = fmul double %_0.i.i, 2.000000e+00
  %rounded.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_4.i, double noundef 0x3FF71547652B82FE, double noundef 0x4338000000000000) #4, !noalias !231
  %count.i.i = fsub double 0x4338000000000000, %rounded.i.i
  %rest.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0x3FE62E42FEFA39EF, double noundef %_4.i) #4, !noalias !231
  %rest1.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0x3C7ABC9E3B39803F, double noundef -0.000000e+00) #4, !noalias !231
  %_9.i.i = fadd double %rest.i.i, %rest1.i.i
  %_7.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3E21EE8913488113, double noundef %_9.i.i, double noundef 0x3E5AF5F0597B0266) #4, !noalias !234
  %_7.i.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i, double noundef %_9.i.i, double noundef 0x3E927E5366781DA7) #4, !noalias !234
  %_7.i.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.1.i, double noundef %_9.i.i, double noundef 0x3EC71DDF83299B88) #4, !noalias !234
  %_7.i.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.2.i, double noundef %_9.i.i, double noundef 0x3EFA01A017B8BB36) #4, !noalias !234
  %_7.i.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.3.i, double noundef %_9.i.i, double noundef 0x3F2A01A01AFEF285) #4, !noalias !234
  %_7.i.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.4.i, double noundef %_9.i.i, double noundef 0x3F56C16C16C1F19C) #4, !noalias !234
  %_7.i.i.6.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.5.i, double noundef %_9.i.i, double noundef 0x3F8111111110F69D) #4, !noalias !234
  %_7.i.i.7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.6.i, double noundef %_9.i.i, double noundef 0x3FA555555555553E) #4, !noalias !234
  %_7.i.i.8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.7.i, double noundef %_9.i.i, double noundef 0x3FC5555555555559) #4, !noalias !234
  %_7.i.i.9.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.8.i, double noundef %_9.i.i, double noundef 5.000000e-01) #4, !noalias !234
  %_11.i.i = fmul double %_9.i.i, %_9.i.i
  %_8.i.i = bitcast double %rounded.i.i to i64
  %_7.i.i = trunc i64 %_8.i.i to i32
  %_10.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_11.i.i, double noundef %_7.i.i.9.i, double noundef %rest1.i.i) #4, !noalias !231
  %_13.i = shl i32 %_7.i.i, 20
  %_11.i = add i32 %_13.i, 1072693248
  %scale.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_11.i) #4
  %_9.i = fadd double %scale.i, -1.000000e+00
  %_8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %scale.i, double noundef %rest.i.i, double noundef %_9.i) #4
  %less_one.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %scale.i, double noundef %_10.i.i, double noundef %_8.i) #4
  %_5.i.i = fadd double %less_one.i, 2.000000e+00
  %_4.i.i.i = fptrunc double %_5.i.i to float
  %_3.i.i.i = tail call noundef float @warpfold_primitive_rcp_approx(float noundef %_4.i.i.i) #4
  %guess.i.i.i = fpext float %_3.i.i.i to double
  %_6.i.i.i = fneg double %_5.i.i
  %shortfall.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_6.i.i.i, double noundef %guess.i.i.i, double noundef 1.000000e+00) #4
  %_7.i.i5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %shortfall.i.i.i, double noundef %shortfall.i.i.i, double noundef %shortfall.i.i.i) #4
  %_0.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %guess.i.i.i, double noundef %_7.i.i5.i, double noundef %guess.i.i.i) #4
  %guess.i.i = fmul double %less_one.i, %_0.i.i.i
  %_8.i6.i = fneg double %guess.i.i
  %_9.i7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_8.i6.i, double noundef 2.000000e+00, double noundef %less_one.i) #4
  %_7.i8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_8.i6.i, double noundef %less_one.i, double noundef %_9.i7.i) #4
  %_0.i9.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i8.i, double noundef %_0.i.i.i, double noundef %guess.i.i) #4
  %2 = tail call noundef double @llvm.copysign.f64(double %_0.i9.i, double %x)
  ret double %2
}

; Function Attrs: nounwind
define noundef float @warpfold_tanh_precise_f32(float noundef %x) unnamed_addr #0 {
start:
  %_3 = fpext float %x to double
  %0 = tail call double @llvm.fabs.f64(double %_3)
  %_4.i.i = fcmp ogt double %0, 2.000000e+01
  %_10.i2.i = tail call noundef i32 @warpfold_primitive_high_half(double noundef %_3) #4
  %_9.i3.i = and i32 %_10.i2.i, 2147483647
  %1 = select i1 %_4.i.i, i32 1077149696, i32 %_9.i3.i, !unpredictable !2
  %_11.i4.i = tail call noundef i32 @warpfold_primitive_low_half(double noundef %_3) #4
  %_0.i.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef %_11.i4.i, i32 noundef %1) #4
  %_4.i = fmul double %_0.i.i, 2.000000e+00
  %rounded.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_4.i, double noundef 0x3FF71547652B82FE, double noundef 0x4338000000000000) #4, !noalias !237
  %count.i.i = fsub double 0x4338000000000000, %rounded.i.i
  %rest.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0x3FE62E42FEFA39EF, double noundef %_4.i) #4, !noalias !237
  %rest1.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %count.i.i, double noundef 0x3C7ABC9E3B39803F, double noundef -0.000000e+00) #4, !noalias !237
  %_9.i.i = fadd double %rest.i.i, %rest1.i.i
  %_7.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef 0x3E21EE8913488113, double noundef %_9.i.i, double noundef 0x3E5AF5F0597B0266) #4, !noalias !240
  %_7.i.i.1.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.i, double noundef %_9.i.i, double noundef 0x3E927E5366781DA7) #4, !noalias !240
  %_7.i.i.2.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.1.i, double noundef %_9.i.i, double noundef 0x3EC71DDF83299B88) #4, !noalias !240
  %_7.i.i.3.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.2.i, double noundef %_9.i.i, double noundef 0x3EFA01A017B8BB36) #4, !noalias !240
  %_7.i.i.4.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.3.i, double noundef %_9.i.i, double noundef 0x3F2A01A01AFEF285) #4, !noalias !240
  %_7.i.i.5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.4.i, double noundef %_9.i.i, double noundef 0x3F56C16C16C1F19C) #4, !noalias !240
  %_7.i.i.6.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.5.i, double noundef %_9.i.i, double noundef 0x3F8111111110F69D) #4, !noalias !240
  %_7.i.i.7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.6.i, double noundef %_9.i.i, double noundef 0x3FA555555555553E) #4, !noalias !240
  %_7.i.i.8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.7.i, double noundef %_9.i.i, double noundef 0x3FC5555555555559) #4, !noalias !240
  %_7.i.i.9.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i.i.8.i, double noundef %_9.i.i, double noundef 5.000000e-01) #4, !noalias !240
  %_11.i.i = fmul double %_9.i.i, %_9.i.i
  %_8.i.i = bitcast double %rounded.i.i to i64
  %_7.i.i = trunc i64 %_8.i.i to i32
  %_10.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_11.i.i, double noundef %_7.i.i.9.i, double noundef %rest1.i.i) #4, !noalias !237
  %_13.i = shl i32 %_7.i.i, 20
  %_11.i = add i32 %_13.i, 1072693248
  %scale.i = tail call noundef double @warpfold_primitive_of_halves(i32 noundef 0, i32 noundef %_11.i) #4
  %_9.i = fadd double %scale.i, -1.000000e+00
  %_8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %scale.i, double noundef %rest.i.i, double noundef %_9.i) #4
  %less_one.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %scale.i, double noundef %_10.i.i, double noundef %_8.i) #4
  %_5.i.i = fadd double %less_one.i, 2.000000e+00
  %_4.i.i.i = fptrunc double %_5.i.i to float
  %_3.i.i.i = tail call noundef float @warpfold_primitive_rcp_approx(float noundef %_4.i.i.i) #4
  %guess.i.i.i = fpext float %_3.i.i.i to double
  %_6.i.i.i = fneg double %_5.i.i
  %shortfall.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_6.i.i.i, double noundef %guess.i.i.i, double noundef 1.000000e+00) #4
  %_7.i.i5.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %shortfall.i.i.i, double noundef %shortfall.i.i.i, double noundef %shortfall.i.i.i) #4
  %_0.i.i.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %guess.i.i.i, double noundef %_7.i.i5.i, double noundef %guess.i.i.i) #4
  %guess.i.i = fmul double %less_one.i, %_0.i.i.i
  %_8.i6.i = fneg double %guess.i.i
  %_9.i7.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_8.i6.i, double noundef 2.000000e+00, double noundef %less_one.i) #4
  %_7.i8.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_8.i6.i, double noundef %less_one.i, double noundef %_9.i7.i) #4
  %_0.i9.i = tail call noundef double @warpfold_primitive_fma_f64(double noundef %_7.i8.i, double noundef %_0.i.i.i, double noundef %guess.i.i) #4
  %2 = tail call noundef double @llvm.copysign.f64(double %_0.i9.i, double %_3)
  %_0 = fptrunc double %2 to float
  ret float %_0
}

; Function Attrs: nounwind
declare noundef float @warpfold_primitive_fma_f32(float noundef, float noundef, float noundef) unnamed_addr #0

; Function Attrs: nounwind
declare noundef double @warpfold_primitive_fma_f64(double noundef, double noundef, double noundef) unnamed_addr #0

; Function Attrs: mustprogress nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.fabs.f32(float) #2

; Function Attrs: nounwind
declare noundef double @warpfold_primitive_of_halves(i32 noundef, i32 noundef) unnamed_addr #0

; Function Attrs: nounwind
declare noundef float @warpfold_primitive_saturate(float noundef) unnamed_addr #0

; Function Attrs: nounwind
declare noundef float @warpfold_primitive_rcp_approx(float noundef) unnamed_addr #0

; Function Attrs: nounwind
declare noundef float @warpfold_primitive_ex2_approx(float noundef) unnamed_addr #0

; Function Attrs: mustprogress nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.copysign.f32(float, float) #2

; Function Attrs: nounwind
declare noundef float @warpfold_primitive_lg2_approx(float noundef) unnamed_addr #0

; Function Attrs: mustprogress nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare double @llvm.fabs.f64(double) #2

; Function Attrs: nounwind
declare noundef i32 @warpfold_primitive_low_half(double noundef) unnamed_addr #0

; Function Attrs: nounwind
declare noundef i32 @warpfold_primitive_high_half(double noundef) unnamed_addr #0

; Function Attrs: mustprogress nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare double @llvm.copysign.f64(double, double) #2

; Function Attrs: nounwind
declare noundef float @warpfold_primitive_rint_f32(float noundef) unnamed_addr #0

; Function Attrs: nounwind
declare noundef double @warpfold_primitive_rint_f64(double noundef) unnamed_addr #0

; Function Attrs: nounwind
declare noundef float @warpfold_primitive_rsqrt_approx(float noundef) unnamed_addr #0

; Function Attrs: nounwind
declare noundef double @warpfold_primitive_sqrt_f64(double noundef) unnamed_addr #0

; Function Attrs: nounwind
declare noundef float @warpfold_primitive_sqrt_approx(float noundef) unnamed_addr #0

; Function Attrs: nounwind
declare noundef float @warpfold_primitive_sqrt_f32(float noundef) unnamed_addr #0

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.umax.i32(i32, i32) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.umin.i32(i32, i32) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.smin.i32(i32, i32) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i1 @llvm.is.fpclass.f64(double, i32 immarg) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i1 @llvm.is.fpclass.f32(float, i32 immarg) #3

attributes #0 = { nounwind "target-cpu"="sm_30" }
attributes #1 = { mustprogress nofree norecurse nosync nounwind willreturn memory(none) "target-cpu"="sm_30" }
attributes #2 = { mustprogress nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #3 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #4 = { nounwind }

!llvm.module.flags = !{!0}
!llvm.ident = !{!1}

!0 = !{i32 8, !"PIC Level", i32 2}
!1 = !{!"rustc version 1.95.0 (59807616e 2026-04-14)"}
!2 = !{}
!3 = !{!4}
!4 = distinct !{!4, !5, !"_RINvXNtCscAVyYTrsQaW_13kernels_nvptx4realfNtB3_4Real10polynomialKj4_EB5_: %coefficients"}
!5 = distinct !{!5, !"_RINvXNtCscAVyYTrsQaW_13kernels_nvptx4realfNtB3_4Real10polynomialKj4_EB5_"}
!6 = !{!7}
!7 = distinct !{!7, !8, !"_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double12trigonometry7reduced: %_0"}
!8 = distinct !{!8, !"_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double12trigonometry7reduced"}
!9 = !{!10}
!10 = distinct !{!10, !11, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj6_EB7_: %coefficients"}
!11 = distinct !{!11, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj6_EB7_"}
!12 = !{!13}
!13 = distinct !{!13, !14, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_: %coefficients"}
!14 = distinct !{!14, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_"}
!15 = !{!16}
!16 = distinct !{!16, !17, !"_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double12trigonometry7reduced: %_0"}
!17 = distinct !{!17, !"_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double12trigonometry7reduced"}
!18 = !{!19}
!19 = distinct !{!19, !20, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj6_EB7_: %coefficients"}
!20 = distinct !{!20, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj6_EB7_"}
!21 = !{!22}
!22 = distinct !{!22, !23, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_: %coefficients"}
!23 = distinct !{!23, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_"}
!24 = !{!25}
!25 = distinct !{!25, !26, !"_RINvXNtCscAVyYTrsQaW_13kernels_nvptx4realfNtB3_4Real10polynomialKj7_EB5_: %coefficients"}
!26 = distinct !{!26, !"_RINvXNtCscAVyYTrsQaW_13kernels_nvptx4realfNtB3_4Real10polynomialKj7_EB5_"}
!27 = !{!28}
!28 = distinct !{!28, !29, !"_RINvXNtCscAVyYTrsQaW_13kernels_nvptx4realfNtB3_4Real10polynomialKj6_EB5_: %coefficients"}
!29 = distinct !{!29, !"_RINvXNtCscAVyYTrsQaW_13kernels_nvptx4realfNtB3_4Real10polynomialKj6_EB5_"}
!30 = !{!31}
!31 = distinct !{!31, !32, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjd_EB7_: %coefficients"}
!32 = distinct !{!32, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjd_EB7_"}
!33 = !{!34}
!34 = distinct !{!34, !35, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj13_EB7_: %coefficients"}
!35 = distinct !{!35, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj13_EB7_"}
!36 = !{!37}
!37 = distinct !{!37, !38, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential2of: %_0"}
!38 = distinct !{!38, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential2of"}
!39 = !{!40, !37}
!40 = distinct !{!40, !41, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_: %coefficients"}
!41 = distinct !{!41, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_"}
!42 = !{!43}
!43 = distinct !{!43, !44, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential7rounded: %self"}
!44 = distinct !{!44, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential7rounded"}
!45 = !{!46}
!46 = distinct !{!46, !47, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjd_EB7_: %coefficients"}
!47 = distinct !{!47, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjd_EB7_"}
!48 = !{!49}
!49 = distinct !{!49, !50, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj13_EB7_: %coefficients"}
!50 = distinct !{!50, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj13_EB7_"}
!51 = !{!52}
!52 = distinct !{!52, !53, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential2of: %_0"}
!53 = distinct !{!53, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential2of"}
!54 = !{!55, !52}
!55 = distinct !{!55, !56, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_: %coefficients"}
!56 = distinct !{!56, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_"}
!57 = !{!58}
!58 = distinct !{!58, !59, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential7rounded: %self"}
!59 = distinct !{!59, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential7rounded"}
!60 = !{!61}
!61 = distinct !{!61, !62, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_: %coefficients"}
!62 = distinct !{!62, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_"}
!63 = !{!64}
!64 = distinct !{!64, !65, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential7rounded: %self"}
!65 = distinct !{!65, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential7rounded"}
!66 = !{!67}
!67 = distinct !{!67, !68, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_: %coefficients"}
!68 = distinct !{!68, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_"}
!69 = !{!70}
!70 = distinct !{!70, !71, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential7rounded: %self"}
!71 = distinct !{!71, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential7rounded"}
!72 = !{!73}
!73 = distinct !{!73, !74, !"_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponential7reduced: %_0"}
!74 = distinct !{!74, !"_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponential7reduced"}
!75 = !{!76, !73}
!76 = distinct !{!76, !77, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKja_EB7_: %coefficients"}
!77 = distinct !{!77, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKja_EB7_"}
!78 = !{!79}
!79 = distinct !{!79, !80, !"_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponential7reduced: %_0"}
!80 = distinct !{!80, !"_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponential7reduced"}
!81 = !{!82, !79}
!82 = distinct !{!82, !83, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKja_EB7_: %coefficients"}
!83 = distinct !{!83, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKja_EB7_"}
!84 = !{!85}
!85 = distinct !{!85, !86, !"_RINvXNtCscAVyYTrsQaW_13kernels_nvptx4realfNtB3_4Real10polynomialKj6_EB5_: %coefficients"}
!86 = distinct !{!86, !"_RINvXNtCscAVyYTrsQaW_13kernels_nvptx4realfNtB3_4Real10polynomialKj6_EB5_"}
!87 = !{!88}
!88 = distinct !{!88, !89, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential2of: %_0"}
!89 = distinct !{!89, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential2of"}
!90 = !{!91, !88}
!91 = distinct !{!91, !92, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_: %coefficients"}
!92 = distinct !{!92, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_"}
!93 = !{!94}
!94 = distinct !{!94, !95, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential2of: %_0"}
!95 = distinct !{!95, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential2of"}
!96 = !{!97, !94}
!97 = distinct !{!97, !98, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_: %coefficients"}
!98 = distinct !{!98, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_"}
!99 = !{!100}
!100 = distinct !{!100, !101, !"_RINvXNtCscAVyYTrsQaW_13kernels_nvptx4realfNtB3_4Real10polynomialKj4_EB5_: %coefficients"}
!101 = distinct !{!101, !"_RINvXNtCscAVyYTrsQaW_13kernels_nvptx4realfNtB3_4Real10polynomialKj4_EB5_"}
!102 = !{!103}
!103 = distinct !{!103, !104, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm2of: %_0"}
!104 = distinct !{!104, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm2of"}
!105 = !{!106}
!106 = distinct !{!106, !107, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm7natural: %self"}
!107 = distinct !{!107, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm7natural"}
!108 = !{!109, !106}
!109 = distinct !{!109, !110, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_: %coefficients"}
!110 = distinct !{!110, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_"}
!111 = !{!112}
!112 = distinct !{!112, !113, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm2of: %_0"}
!113 = distinct !{!113, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm2of"}
!114 = !{!115}
!115 = distinct !{!115, !116, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm7natural: %self"}
!116 = distinct !{!116, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm7natural"}
!117 = !{!118, !115}
!118 = distinct !{!118, !119, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_: %coefficients"}
!119 = distinct !{!119, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_"}
!120 = !{!121}
!121 = distinct !{!121, !122, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm2of: %_0"}
!122 = distinct !{!122, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm2of"}
!123 = !{!124}
!124 = distinct !{!124, !125, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_: %coefficients"}
!125 = distinct !{!125, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_"}
!126 = !{!127}
!127 = distinct !{!127, !128, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm2of: %_0"}
!128 = distinct !{!128, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm2of"}
!129 = !{!130}
!130 = distinct !{!130, !131, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_: %coefficients"}
!131 = distinct !{!131, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_"}
!132 = !{!133}
!133 = distinct !{!133, !134, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm2of: %_0"}
!134 = distinct !{!134, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm2of"}
!135 = !{!136}
!136 = distinct !{!136, !137, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm7natural: %self"}
!137 = distinct !{!137, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm7natural"}
!138 = !{!139, !136}
!139 = distinct !{!139, !140, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_: %coefficients"}
!140 = distinct !{!140, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_"}
!141 = !{!142}
!142 = distinct !{!142, !143, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm2of: %_0"}
!143 = distinct !{!143, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm2of"}
!144 = !{!145}
!145 = distinct !{!145, !146, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm7natural: %self"}
!146 = distinct !{!146, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm7natural"}
!147 = !{!148, !145}
!148 = distinct !{!148, !149, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_: %coefficients"}
!149 = distinct !{!149, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_"}
!150 = !{!151}
!151 = distinct !{!151, !152, !"_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponential7reduced: %_0"}
!152 = distinct !{!152, !"_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponential7reduced"}
!153 = !{!154, !151}
!154 = distinct !{!154, !155, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKja_EB7_: %coefficients"}
!155 = distinct !{!155, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKja_EB7_"}
!156 = !{!157}
!157 = distinct !{!157, !158, !"_RINvXNtCscAVyYTrsQaW_13kernels_nvptx4realfNtB3_4Real10polynomialKj4_EB5_: %coefficients"}
!158 = distinct !{!158, !"_RINvXNtCscAVyYTrsQaW_13kernels_nvptx4realfNtB3_4Real10polynomialKj4_EB5_"}
!159 = !{!160}
!160 = distinct !{!160, !161, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm2of: %_0"}
!161 = distinct !{!161, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm2of"}
!162 = !{!163}
!163 = distinct !{!163, !164, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm20of_mantissa_extended: %self"}
!164 = distinct !{!164, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm20of_mantissa_extended"}
!165 = !{!166, !163}
!166 = distinct !{!166, !167, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_: %coefficients"}
!167 = distinct !{!167, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_"}
!168 = !{!169}
!169 = distinct !{!169, !170, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential2of: %_0"}
!170 = distinct !{!170, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential2of"}
!171 = !{!172, !169}
!172 = distinct !{!172, !173, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_: %coefficients"}
!173 = distinct !{!173, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_"}
!174 = !{!175}
!175 = distinct !{!175, !176, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential7rounded: %self"}
!176 = distinct !{!176, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential7rounded"}
!177 = !{!178}
!178 = distinct !{!178, !179, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm2of: %_0"}
!179 = distinct !{!179, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm2of"}
!180 = !{!181}
!181 = distinct !{!181, !182, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm20of_mantissa_extended: %self"}
!182 = distinct !{!182, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double9logarithmNtB2_9Logarithm20of_mantissa_extended"}
!183 = !{!184, !181}
!184 = distinct !{!184, !185, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_: %coefficients"}
!185 = distinct !{!185, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_"}
!186 = !{!187}
!187 = distinct !{!187, !188, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential2of: %_0"}
!188 = distinct !{!188, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential2of"}
!189 = !{!190, !187}
!190 = distinct !{!190, !191, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_: %coefficients"}
!191 = distinct !{!191, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_"}
!192 = !{!193}
!193 = distinct !{!193, !194, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential7rounded: %self"}
!194 = distinct !{!194, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential7rounded"}
!195 = !{!196}
!196 = distinct !{!196, !197, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential2of: %_0"}
!197 = distinct !{!197, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential2of"}
!198 = !{!199, !196}
!199 = distinct !{!199, !200, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_: %coefficients"}
!200 = distinct !{!200, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_"}
!201 = !{!202}
!202 = distinct !{!202, !203, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential2of: %_0"}
!203 = distinct !{!203, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential2of"}
!204 = !{!205, !202}
!205 = distinct !{!205, !206, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_: %coefficients"}
!206 = distinct !{!206, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_"}
!207 = !{!208}
!208 = distinct !{!208, !209, !"_RINvXNtCscAVyYTrsQaW_13kernels_nvptx4realfNtB3_4Real10polynomialKj4_EB5_: %coefficients"}
!209 = distinct !{!209, !"_RINvXNtCscAVyYTrsQaW_13kernels_nvptx4realfNtB3_4Real10polynomialKj4_EB5_"}
!210 = !{!211}
!211 = distinct !{!211, !212, !"_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double12trigonometry7reduced: %_0"}
!212 = distinct !{!212, !"_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double12trigonometry7reduced"}
!213 = !{!214}
!214 = distinct !{!214, !215, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj6_EB7_: %coefficients"}
!215 = distinct !{!215, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj6_EB7_"}
!216 = !{!217}
!217 = distinct !{!217, !218, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_: %coefficients"}
!218 = distinct !{!218, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_"}
!219 = !{!220}
!220 = distinct !{!220, !221, !"_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double12trigonometry7reduced: %_0"}
!221 = distinct !{!221, !"_RNvNtNtCscAVyYTrsQaW_13kernels_nvptx6double12trigonometry7reduced"}
!222 = !{!223}
!223 = distinct !{!223, !224, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj6_EB7_: %coefficients"}
!224 = distinct !{!224, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj6_EB7_"}
!225 = !{!226}
!226 = distinct !{!226, !227, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_: %coefficients"}
!227 = distinct !{!227, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKj7_EB7_"}
!228 = !{!229}
!229 = distinct !{!229, !230, !"_RINvXNtCscAVyYTrsQaW_13kernels_nvptx4realfNtB3_4Real10polynomialKj4_EB5_: %coefficients"}
!230 = distinct !{!230, !"_RINvXNtCscAVyYTrsQaW_13kernels_nvptx4realfNtB3_4Real10polynomialKj4_EB5_"}
!231 = !{!232}
!232 = distinct !{!232, !233, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential2of: %_0"}
!233 = distinct !{!233, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential2of"}
!234 = !{!235, !232}
!235 = distinct !{!235, !236, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_: %coefficients"}
!236 = distinct !{!236, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_"}
!237 = !{!238}
!238 = distinct !{!238, !239, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential2of: %_0"}
!239 = distinct !{!239, !"_RNvMNtNtCscAVyYTrsQaW_13kernels_nvptx6double11exponentialNtB2_11Exponential2of"}
!240 = !{!241, !238}
!241 = distinct !{!241, !242, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_: %coefficients"}
!242 = distinct !{!242, !"_RINvXs_NtCscAVyYTrsQaW_13kernels_nvptx4realdNtB5_4Real10polynomialKjb_EB7_"}
