//! Holds the ops to candle's own. All but the first test need a GPU.

use std::time::Instant;

use candle_core::{D, DType, Device, IndexOp, Result, Tensor, Var};
use warpfold::{F32, Program};
use warpfold_candle::{Call, Error, Op, Sampler, compile};

const EPS: f32 = 1e-5;

#[test]
fn cpu_tensors_and_miscounts_are_refused() -> Result<()> {
    let x = Tensor::ones((2, 4), DType::F32, &Device::Cpu)?;
    let row = x.i(0)?;
    let results = [
        warpfold_candle::softmax_last_dim(&x),
        warpfold_candle::rms_norm(&x, &row, EPS),
        warpfold_candle::layer_norm(&x, &row, &row, EPS),
        warpfold_candle::cross_entropy(&x, &Tensor::new(&[0u32, 1], &Device::Cpu)?),
        Sampler::new(0).sample(&x),
    ];
    for result in results {
        let error = result.unwrap_err();
        assert!(matches!(Error::of(&error), Some(Error::NotCuda)), "{error}");
    }
    let error = scaled_square()?.apply(&[&row], &[]).unwrap_err();
    assert!(matches!(Error::of(&error), Some(Error::ArgumentCount { tensors: 1, scalars: 1 })), "{error}");
    Ok(())
}

fn scaled_square() -> Result<Op> {
    Op::new("scaled_square", |k| {
        let n = k.axis("n");
        (F32, [n], k.input("x", F32, [n]).square() * k.scalar("scale", F32))
    })
}

fn gpu() -> Result<Device> {
    let device = Device::new_cuda(0)?;
    device.set_seed(1)?;
    Ok(device)
}

fn normal(shape: &[usize], deviation: f32, device: &Device) -> Result<Tensor> {
    Tensor::randn(0.0, deviation, shape, device)
}

fn labels(rows: usize, classes: usize, device: &Device) -> Result<Tensor> {
    Tensor::from_iter((0..rows).map(|row| ((row * 37 + 5) % classes) as u32), device)
}

/// Holds every difference to `tolerance` times the greatest expected magnitude.
#[track_caller]
fn assert_close(found: &Tensor, expected: &Tensor, tolerance: f32) -> Result<()> {
    assert_eq!((found.dims(), found.dtype()), (expected.dims(), expected.dtype()));
    let numbers = |tensor: &Tensor| tensor.to_dtype(DType::F32)?.flatten_all()?.to_vec1::<f32>();
    let (found, expected) = (numbers(found)?, numbers(expected)?);
    let scale = expected.iter().fold(0.0, |greatest, number| number.abs().max(greatest));
    assert!(scale > 0.0, "the expected tensor is all zeros");
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() <= tolerance * scale, "{found} is not {expected}");
    }
    Ok(())
}

#[test]
fn any_kernel_runs_on_strided_tensors() -> Result<()> {
    let device = &gpu()?;
    let program = Program::build("accumulate", |k| {
        let (rows, columns) = (k.axis("rows"), k.axis("columns"));
        let (x, total) = (k.input("x", F32, [rows, columns]), k.inout("total", F32, [rows, columns]));
        total.write(total.read() + x * k.scalar("scale", F32));
        k.output("sums", F32, [rows], x.sum(columns));
        k.output("peaks", F32, [columns], x.max(rows));
    });
    let kernel = compile(&program.unwrap(), device)?;
    let x = normal(&[40, 12], 1.0, device)?.narrow(0, 3, 33)?.t()?;
    let whole = Tensor::ones((12, 35), DType::F32, device)?;
    let total = whole.narrow(1, 1, 33)?;
    let call = |x| Call::new(&kernel, device).input("x", x).inout("total", &total).scalar("scale", 2.0).run();

    let outputs = call(&x)?;
    assert_close(&outputs["sums"], &x.sum(1)?, 1e-5)?;
    assert_close(&outputs["peaks"], &x.max(0)?, 0.0)?;
    assert_close(&whole, &((&x * 2.0)?.pad_with_zeros(1, 1, 1)? + 1.0)?, 1e-6)?;
    assert!(matches!(Error::of(&call(&total).unwrap_err()), Some(Error::SharedStorage(_))));

    let program = Program::build("iota", |k| {
        let n = k.axis("n");
        k.output("y", warpfold::U64, [n], n.index());
    });
    let error = Call::new(&compile(&program.unwrap(), device)?, device).length("n", 4).run().unwrap_err();
    assert!(matches!(Error::of(&error), Some(Error::OutputDType(warpfold::U64))), "{error}");
    Ok(())
}

#[test]
fn drop_ins_agree_on_strided_tensors() -> Result<()> {
    use candle_nn::{loss, ops};
    let device = &gpu()?;
    for (dtype, tolerance) in [(DType::F32, 1e-5), (DType::BF16, 3e-2)] {
        let base = normal(&[6, 100, 100], 1.0, device)?.to_dtype(dtype)?;
        let (weight, bias) = (&base.i((0, .., 1))?, &base.i((1, 2))?);
        let (dense_weight, dense_bias) = (&weight.contiguous()?, &bias.contiguous()?);
        let broadcast = base.i(2)?.broadcast_left(3)?;
        for x in &[base.clone(), base.narrow(1, 7, 9)?, base.permute((2, 0, 1))?, broadcast] {
            let dense = &x.contiguous()?;
            assert_close(&warpfold_candle::softmax_last_dim(x)?, &ops::softmax_last_dim(dense)?, tolerance)?;
            let expected = ops::rms_norm(dense, dense_weight, EPS)?;
            assert_close(&warpfold_candle::rms_norm(x, weight, EPS)?, &expected, tolerance)?;
            let expected = ops::layer_norm(dense, dense_weight, dense_bias, EPS)?;
            assert_close(&warpfold_candle::layer_norm(x, weight, bias, EPS)?, &expected, tolerance)?;
            let labels = &labels(x.dim(1)?, 100, device)?;
            let expected =
                loss::cross_entropy(&dense.i(1)?.to_dtype(DType::F32)?, labels)?.to_dtype(dtype)?;
            assert_close(&warpfold_candle::cross_entropy(&x.i(1)?, labels)?, &expected, tolerance)?;
        }
    }
    Ok(())
}

#[test]
fn an_op_tells_its_calls_apart() -> Result<()> {
    let (op, base) = (scaled_square()?, normal(&[600, 2], 1.0, &gpu()?)?);
    let rows = [base.flatten_all()?, base.i((.., 1))?];
    // Few kinds come round again while the op knows them, and many make it forget.
    for kinds in [3, 3, 7, 40, 40] {
        for kind in 0..kinds {
            let x = rows[kind / 8 % 2].narrow(0, kind % 4 + kinds, 512 + kind / 16)?;
            let scale = (1 + kind / 4 % 2) as f64;
            assert_close(&op.apply(&[&x], &[scale])?, &(x.sqr()? * scale)?, 1e-6)?;
        }
    }
    Ok(())
}

#[test]
fn a_custom_op_has_a_gradient() -> Result<()> {
    let x = Var::new(&[1f32, -2.0, 3.0], &gpu()?)?;
    let y = scaled_square()?.apply(&[&x], &[0.5])?;
    assert_eq!(y.to_vec1::<f32>()?, [0.5, 2.0, 4.5]);
    assert_eq!(y.sum_all()?.backward()?.get(&x).unwrap().to_vec1::<f32>()?, [1.0, -2.0, 3.0]);
    Ok(())
}

#[test]
fn the_sampler_follows_its_cuts_and_its_seed() -> Result<()> {
    let logits = Tensor::new(&[0.05f32, 0.6, 0.15, 0.2], &gpu()?)?.log()?.broadcast_left(4000)?;
    let start = || Sampler::new(7);
    for sampler in [start().top_k(2), start().top_p(0.7), start().min_p(0.3)] {
        let mut running = sampler.clone();
        let tokens = running.sample(&logits)?.to_vec1::<u32>()?;
        let count = |token| tokens.iter().filter(|&&drawn| drawn == token).count();
        assert_eq!(count(1) + count(3), 4000);
        assert!(count(1).abs_diff(3000) < 150, "{}", count(1));
        assert_ne!(running.sample(&logits)?.to_vec1::<u32>()?, tokens);
        assert_eq!(sampler.clone().sample(&logits)?.to_vec1::<u32>()?, tokens);
    }
    Ok(())
}

struct Ops {
    rms_norm: fn(&Tensor, &Tensor, f32) -> Result<Tensor>,
    layer_norm: fn(&Tensor, &Tensor, &Tensor, f32) -> Result<Tensor>,
    softmax: fn(&Tensor) -> Result<Tensor>,
    cross_entropy: fn(&Tensor, &Tensor) -> Result<Tensor>,
}

const WARPFOLD: Ops = Ops {
    rms_norm: warpfold_candle::rms_norm,
    layer_norm: warpfold_candle::layer_norm,
    softmax: warpfold_candle::softmax_last_dim,
    cross_entropy: warpfold_candle::cross_entropy,
};

const CANDLE: Ops = Ops {
    rms_norm: candle_nn::ops::rms_norm,
    layer_norm: candle_nn::ops::layer_norm,
    softmax: candle_nn::ops::softmax_last_dim,
    cross_entropy: candle_nn::loss::cross_entropy,
};

/// candle's fused ops have no backward pass.
const CANDLE_WITH_GRADIENTS: Ops = Ops {
    rms_norm: candle_nn::ops::rms_norm_slow,
    layer_norm: candle_nn::ops::layer_norm_slow,
    softmax: |x| candle_nn::ops::softmax(x, D::Minus1),
    ..CANDLE
};

const VOCAB: usize = 512;
const HIDDEN: usize = 128;
const HEADS: usize = 4;
const HEAD: usize = HIDDEN / HEADS;

/// Llama's blocks, with a layer norm at the end so that every op takes part.
struct Decoder {
    embedding: Var,
    layers: Vec<Layer>,
    last_norm: [Var; 2],
    head: Var,
}

struct Layer {
    norms: [Var; 2],
    attention: [Var; 4],
    feed_forward: [Var; 3],
}

impl Decoder {
    fn random(device: &Device) -> Result<Decoder> {
        let matrix = |rows, columns| Var::randn(0.0, (rows as f32).powf(-0.5), (rows, columns), device);
        let (square, gain) = (|| matrix(HIDDEN, HIDDEN), || Var::randn(1f32, 0.1, HIDDEN, device));
        let layer = |_| {
            Ok(Layer {
                norms: [gain()?, gain()?],
                attention: [square()?, square()?, square()?, square()?],
                feed_forward: [matrix(HIDDEN, 320)?, matrix(HIDDEN, 320)?, matrix(320, HIDDEN)?],
            })
        };
        Ok(Decoder {
            embedding: Var::randn(0f32, 1.0, (VOCAB, HIDDEN), device)?,
            layers: (0..2).map(layer).collect::<Result<_>>()?,
            last_norm: [gain()?, Var::randn(0f32, 0.1, HIDDEN, device)?],
            head: matrix(HIDDEN, VOCAB)?,
        })
    }

    fn weights(&self) -> impl Iterator<Item = &Var> {
        let layers =
            self.layers.iter().flat_map(|it| it.norms.iter().chain(&it.attention).chain(&it.feed_forward));
        layers.chain(&self.last_norm).chain([&self.embedding, &self.head])
    }

    fn logits(&self, ops: &Ops, tokens: &Tensor) -> Result<Tensor> {
        let (length, device) = (tokens.dims1()?, tokens.device());
        let angle =
            |at: usize| (at / (HEAD / 2)) as f32 * 1e4f32.powf(-2.0 * (at % (HEAD / 2)) as f32 / HEAD as f32);
        let angles =
            Tensor::from_iter((0..length * HEAD / 2).map(angle), device)?.reshape((length, HEAD / 2))?;
        let (cos, sin) = (angles.cos()?, angles.sin()?);
        let rotate = |x: Tensor| candle_nn::rotary_emb::rope_slow(&x, &cos, &sin);
        let hide_future = |at| if at % length > at / length { f32::NEG_INFINITY } else { 0.0 };
        let mask =
            Tensor::from_iter((0..length * length).map(hide_future), device)?.reshape((length, length))?;

        let mut x = self.embedding.index_select(tokens, 0)?;
        for Layer { norms, attention: [query, key, value, out], feed_forward: [gate, up, down] } in
            &self.layers
        {
            let h = (ops.rms_norm)(&x, &norms[0], EPS)?;
            let heads =
                |w: &Var| h.matmul(w)?.reshape((1, length, HEADS, HEAD))?.transpose(1, 2)?.contiguous();
            let scores = (rotate(heads(query)?)?.matmul(&rotate(heads(key)?)?.t()?)? / (HEAD as f64).sqrt())?;
            let mixed = (ops.softmax)(&scores.broadcast_add(&mask)?)?.matmul(&heads(value)?)?;
            x = (x + mixed.transpose(1, 2)?.reshape((length, HIDDEN))?.matmul(out)?)?;
            let h = (ops.rms_norm)(&x, &norms[1], EPS)?;
            x = (x + (h.matmul(gate)?.silu()? * h.matmul(up)?)?.matmul(down)?)?;
        }
        (ops.layer_norm)(&x, &self.last_norm[0], &self.last_norm[1], EPS)?.matmul(&self.head)
    }
}

#[test]
fn a_decoder_gives_the_same_greedy_tokens() -> Result<()> {
    let device = &gpu()?;
    let (decoder, mut greedy) = (Decoder::random(device)?, Sampler::new(0).temperature(0.0));
    let (mut tokens, mut near_ties) = (vec![1u32, 20, 300], 0);
    for _ in 0..48 {
        let last = |ops| decoder.logits(ops, &Tensor::new(&tokens[..], device)?)?.i(tokens.len() - 1);
        let (found, expected) = (last(&WARPFOLD)?, last(&CANDLE)?);
        assert_close(&found, &expected, 1e-4)?;
        let (ours, theirs) = (greedy.sample(&found)?.to_scalar::<u32>()?, expected.argmax(0)?.to_scalar()?);
        let expected = expected.to_vec1::<f32>()?;
        assert!(expected[theirs as usize] - expected[ours as usize] < 1e-4, "{ours} is not {theirs}");
        near_ties += usize::from(ours != theirs);
        tokens.push(theirs);
    }
    println!("{near_ties} near ties in {tokens:?}");
    Ok(())
}

#[test]
fn a_training_step_gives_the_same_gradients() -> Result<()> {
    let device = &gpu()?;
    let (decoder, text) = (Decoder::random(device)?, labels(33, VOCAB, device)?);
    let loss = |ops: &Ops| (ops.cross_entropy)(&decoder.logits(ops, &text.i(..32)?)?, &text.i(1..)?);
    let (found, expected) = (loss(&WARPFOLD)?, loss(&CANDLE_WITH_GRADIENTS)?);
    assert_close(&found, &expected, 1e-5)?;
    let (found, expected) = (found.backward()?, expected.backward()?);
    decoder.weights().try_for_each(|it| assert_close(found.get(it).unwrap(), expected.get(it).unwrap(), 1e-4))
}

/// The median of five batches of calls, each waited for at its end.
fn microseconds(device: &Device, mut call: impl FnMut() -> Result<Tensor>) -> Result<f64> {
    const CALLS: u32 = 100;
    call()?;
    let mut batches = [0.0; 5];
    for batch in &mut batches {
        device.synchronize()?;
        let start = Instant::now();
        (0..CALLS).try_for_each(|_| call().map(drop))?;
        device.synchronize()?;
        *batch = start.elapsed().as_secs_f64() * 1e6 / f64::from(CALLS);
    }
    batches.sort_by(f64::total_cmp);
    Ok(batches[2])
}

#[test]
fn print_times_beside_candles() -> Result<()> {
    let device = &gpu()?;
    println!("\n| Op | Shape | warpfold, µs | candle, µs |");
    for (rows, columns) in [(1, 4096), (8192, 4096), (1, 128_256), (512, 128_256)] {
        let x = &normal(&[rows, columns], 1.0, device)?.to_dtype(DType::BF16)?;
        let (weight, labels) = (&x.i(0)?.copy()?, &labels(rows, columns, device)?);
        let print = |name, ours: f64, theirs: f64| {
            println!("| {name} | {rows} × {columns} | {ours:.1} | {theirs:.1} |")
        };
        let compare = |name, call: &dyn Fn(&Ops) -> Result<Tensor>| -> Result<()> {
            print(name, microseconds(device, || call(&WARPFOLD))?, microseconds(device, || call(&CANDLE))?);
            Ok(())
        };
        if columns == 4096 {
            compare("rms_norm", &|ops| (ops.rms_norm)(x, weight, EPS))?;
            compare("layer_norm", &|ops| (ops.layer_norm)(x, weight, weight, EPS))?;
            compare("softmax_last_dim", &|ops| (ops.softmax)(x))?;
        } else {
            compare("cross_entropy", &|ops| (ops.cross_entropy)(x, labels))?;
            let mut sampler = Sampler::new(0).temperature(0.8);
            let gumbel = || candle_nn::sampling::gumbel_softmax(x, 0.8, D::Minus1);
            print("sample", microseconds(device, || sampler.sample(x))?, microseconds(device, gumbel)?);
        }
    }
    Ok(())
}
