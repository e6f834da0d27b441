//! Random `f64` maths that has a derivative almost everywhere, from every part of the language.

use warpfold::{Along, Axis, Builder, F64, I32, Monoid, Random, Val, ops};

use super::arguments::Arguments;
use super::source::Source;
use crate::harness::Data;

/// A value, and the axes that it has.
type Value = (Val, Vec<Axis>);

pub struct Smooth<'a> {
    k: &'a Builder,
    source: &'a mut Source,
    pub arguments: Arguments,
    lengths: Vec<(Axis, usize)>,
    /// How far each input is moved along its direction.
    pub step: Val,
    /// Each with its direction.
    pub inputs: Vec<(Value, Val)>,
    values: Vec<Value>,
    names: usize,
}

impl<'a> Smooth<'a> {
    pub fn new(k: &'a Builder, source: &'a mut Source) -> Smooth<'a> {
        let (arguments, lengths, inputs, values) = Default::default();
        let mut this =
            Smooth { k, source, arguments, lengths, step: k.scalar("step", F64), inputs, values, names: 0 };
        let axes: Vec<Axis> =
            (0..this.source.pick(&[1, 2, 2, 3])).map(|_| this.axis(&[4, 2, 3, 6, 1, 9])).collect();
        let first = this.input(axes);
        this.values.push(first);
        while this.values.len() < 5 && this.source.below(4) > 0 {
            let x = this.values[this.values.len() - 1].clone();
            let value = match this.source.below(10) {
                _ if x.1.is_empty() => this.binary(x),
                0..4 => this.along_rows(x),
                4 | 5 => this.binary(x),
                6 => (this.unary(x.0), x.1),
                _ => this.indexed(x),
            };
            this.values.push(value);
        }
        this
    }

    /// The last value, and a gradient for it.
    pub fn result(&mut self) -> (Value, Val) {
        let last = self.values[self.values.len() - 1].clone();
        let axes = if self.source.one_in(5) { self.some_of(&last.1) } else { last.1.clone() };
        (last, self.floats("dy", &axes))
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn axis(&mut self, lengths: &[usize]) -> Axis {
        let (name, length) = (self.name("a"), self.source.pick(lengths));
        let axis =
            if self.source.one_in(2) { self.k.axis(&name) } else { self.k.axis(&name).exactly(length) };
        self.arguments.lengths.push((name, length));
        self.lengths.push((axis, length));
        axis
    }

    fn exact_axis(&mut self, length: usize) -> Axis {
        let axis = self.k.axis(self.name("e")).exactly(length);
        self.lengths.push((axis, length));
        axis
    }

    fn length(&self, axis: Axis) -> usize {
        self.lengths.iter().find(|it| it.0 == axis).unwrap().1
    }

    fn some_of(&mut self, axes: &[Axis]) -> Vec<Axis> {
        axes.iter().copied().filter(|_| self.source.one_in(2)).collect()
    }

    fn floats(&mut self, stem: &str, axes: &[Axis]) -> Val {
        let name = self.name(stem);
        self.arguments.data.insert(name.clone(), Data::Between(-2.0, 2.0));
        self.k.input(name, F64, axes)
    }

    /// Positions along an axis, and a few just outside.
    fn indices(&mut self, along: Axis, axes: &[Axis]) -> Val {
        let name = self.name("i");
        self.arguments.data.insert(name.clone(), Data::Between(-1.5, self.length(along) as f64 + 0.5));
        self.k.input(name, I32, axes)
    }

    fn input(&mut self, axes: Vec<Axis>) -> Value {
        let direction = self.floats("direction", &axes);
        let value = (self.floats("x", &axes) + self.step * direction, axes);
        self.inputs.push((value.clone(), direction));
        value
    }

    fn unary(&mut self, x: Val) -> Val {
        let (positive, small) = (x * x + 0.5, x.tanh());
        let plain = [
            small,
            x.sin(),
            x.cos(),
            x.sigmoid(),
            x.erf(),
            x.abs(),
            -x,
            small.exp(),
            small.exp2(),
            small.expm1(),
        ];
        let of_positive =
            [positive.log(), positive.log2(), positive.log1p(), positive.sqrt(), positive.rsqrt()];
        let masked = [x.gt(0.1).select(x.log(), x), x.lt(0.1).select(0.5, x.sqrt()), x.clamp(-1.0, 0.5)];
        self.source.pick(&[&plain[..], &of_positive, &masked].concat())
    }

    fn binary(&mut self, (x, mut axes): Value) -> Value {
        let (y, others) = match self.source.one_in(2) {
            true => self.source.pick(&self.values),
            false => {
                let some = self.some_of(&self.values[0].1.clone());
                self.input(some)
            }
        };
        axes.extend(others.into_iter().filter(|axis| !axes.contains(axis)).collect::<Vec<_>>());
        let all = [
            x * y,
            x + y,
            x - y.sin(),
            x / (y * y + 1.0),
            x.maximum(y),
            x.minimum(y * 0.7),
            (x * x + 0.5).pow(y.tanh()),
        ];
        (self.source.pick(&all), axes)
    }

    fn along_rows(&mut self, (x, axes): Value) -> Value {
        let whole = self.source.pick(&axes);
        let mut rest: Vec<Axis> = axes.iter().copied().filter(|&it| it != whole).collect();
        let axis = match self.source.below(5) {
            3 => {
                let rows = self.some_of(&rest);
                whole.up_to(self.indices(whole, &rows))
            }
            4 => self.segments(whole),
            _ => whole,
        };
        if self.source.one_in(2) {
            let y = self.of_each_element(x, axis);
            return (y.is_finite().select(y, 0.0), axes);
        }
        let mut over = vec![axis];
        over.extend(self.source.one_in(4).then(|| rest.pop()).flatten());
        let total = self.total(x, &over);
        let total = total.is_finite().select(total, 0.0);
        if axis == whole && self.source.one_in(2) { (total, rest) } else { ((x + 1.0) * total.sin(), axes) }
    }

    fn segments(&mut self, whole: Axis) -> Axis {
        let (count, name, length) = (self.source.pick(&[2, 1, 4]), self.name("offsets"), self.length(whole));
        let mut offsets: Vec<usize> = (0..=count).map(|_| self.source.below(length + 1)).collect();
        offsets.sort();
        self.arguments.data.insert(name.clone(), Data::by(move |at| offsets[at] as f64));
        let (segments, bounds) = (self.exact_axis(count), self.exact_axis(count + 1));
        whole.split_at(segments, self.k.input(name, I32, [bounds]))
    }

    fn total(&mut self, x: Val, over: &[Axis]) -> Val {
        match self.source.below(14) {
            0 => x.sum(over),
            1 => x.mean(over),
            2 => x.max(over),
            3 => x.min(over),
            4 => x.tanh().prod(over),
            5 => x.var(over, 0),
            6 => x.std(over, 1),
            7 => x.l2_norm(over),
            8 => x.logsumexp(over),
            9 => x.max_with_index(over).0,
            10 => x.median(over),
            11 => self.own_monoid().reduce([x.cos(), x], over)[1],
            12 => {
                let hypotenuse = Monoid::new([0.0], |[a], [b]| [(a * a + b * b).sqrt()]).commutative();
                hypotenuse.with_gradient(|[x], [total], [g]| [g * x / total]).reduce([x.exp2()], over)[0]
            }
            _ => x.gt(0).select(x, 0.0).prod(over),
        }
    }

    /// Affine maps, or sums with a cross term whose weight it captures.
    fn own_monoid(&mut self) -> Monoid<2> {
        if self.source.one_in(2) {
            return Monoid::new([1.0, 0.0], |[a, b], [c, d]| [a * c, c * b + d]);
        }
        let weight = self.input(Vec::new()).0;
        Monoid::new([0.0, 0.0], move |[a, b], [c, d]| [a + c, b + d + weight * a * c])
    }

    fn of_each_element(&mut self, x: Val, axis: Axis) -> Val {
        let along = self.source.pick(&[
            Along::from(axis),
            axis.reversed(),
            axis.exclusive(),
            axis.reversed().exclusive(),
        ]);
        let eps = 0.1 + self.step * self.step + self.step * 0.05;
        match self.source.below(13) {
            0 => ops::softmax(x, axis),
            1 => ops::log_softmax(x, axis),
            2 => ops::layer_norm(x, 1.5, x, axis, eps),
            3 => ops::rms_norm(x, x, axis, eps),
            4 => x.cumsum(along),
            5 => x.tanh().cumprod(along),
            6 => x.cummax(along),
            7 => x.cummin_with_index(along).0,
            8 => x.logcumsumexp(along),
            9 => ops::linear_recurrence(x.cos(), x, self.source.pick(&[0.0.into(), self.step]), along),
            10 => self.own_monoid().scan([x.cos(), x], along)[1],
            11 => x.sort(axis),
            _ => x.gather(axis, axis.index() - 1, 0.5) * x,
        }
    }

    fn indexed(&mut self, (x, axes): Value) -> Value {
        let (axis, mut others) = (self.source.pick(&axes), axes.clone());
        others.retain(|&it| it != axis);
        let with = |new: Axis| [&others[..], &[new]].concat();
        match self.source.below(9) {
            0 => {
                let (new, some) = (self.axis(&[5, 2, 40]), self.some_of(&others));
                (x.gather(axis, self.indices(axis, &[&some[..], &[new]].concat()), 0.0), with(new))
            }
            1 => (x.gather(axis, self.indices(axis, &[axis]), 0.0) * x, axes),
            2 => {
                let taps = self.exact_axis(3);
                let index = self
                    .source
                    .pick(&[axis.index() + taps.index() - 1, axis.length() - axis.index() - taps.index()]);
                ((x.gather(axis, index, 0.0) * self.input(vec![taps]).0).sum(taps), axes)
            }
            3 | 4 => {
                let (bins, some) = (self.axis(&[3, 1, 40]), self.some_of(&others));
                let key = self.indices(bins, &[&some[..], &[axis]].concat());
                let y = match self.source.below(4) {
                    0 => x.sum_by(axis, key, bins),
                    1 => x.max_by(axis, key, bins),
                    2 => x.mean_by(axis, key, bins),
                    _ => self.own_monoid().reduce_by([x.cos(), x], axis, key, bins)[1],
                };
                (y.is_finite().select(y, 0.0), with(bins))
            }
            5 => {
                let places = self.exact_axis(self.length(axis).div_ceil(2));
                (x.top_k(axis, places).0, with(places))
            }
            6 => (ops::dropout(x, 0.3, &axes, Random::new(7, 0)), axes),
            7 => {
                let labels = self.indices(axis, &others).minimum(axis.length() - 1);
                let entropy = ops::CrossEntropy::new(x, labels, axis).ignore(-1);
                (
                    if self.source.one_in(2) { entropy.smoothing(0.1 + self.step) } else { entropy }.loss(),
                    others,
                )
            }
            _ => {
                let inner = self.exact_axis(if self.length(axis).is_multiple_of(2) { 2 } else { 1 });
                axis.split_by(inner);
                (x * x.sin().sum(inner), axes)
            }
        }
    }
}
