//! Declared counters, gauges and histograms.

use std::collections::HashMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::Duration;

use opentelemetry::KeyValue;
use opentelemetry::metrics::{self as sdk, Meter};
use telemetry_core::Telemetry;
use telemetry_format::manifest::Field;

use super::export::{Losses, Pipeline};
use super::{Attributes, NoAttributes, attributes, running};
use crate::locks::lock;

/// The sets of attributes that one metric keeps apart. It is the SDK's own limit.
const MAX_SERIES: usize = 2000;

/// What a metric can record: a number, a `Duration` (as seconds), or an `Option` of one.
///
/// `None`, NaN and infinity are absent. An absent value is left out, and never reported as 0.
pub trait Reading: Sealed {}

impl<T: Sealed> Reading for T {}

#[doc(hidden)]
pub trait Sealed {
    fn number(self) -> Option<f64>;
}

macro_rules! numbers {
    ($($number:ty)*) => {$(
        impl Sealed for $number {
            fn number(self) -> Option<f64> {
                Some(self as f64).filter(|number| number.is_finite())
            }
        }
    )*};
}

numbers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);

impl Sealed for Duration {
    fn number(self) -> Option<f64> {
        Some(self.as_secs_f64())
    }
}

impl<T: Sealed> Sealed for Option<T> {
    fn number(self) -> Option<f64> {
        self?.number()
    }
}

/// A sum that only grows. Make it a `static`, and list it in the [`Catalog`](super::Catalog).
///
/// ```
/// use telemetry_ops::Counter;
///
/// static TOKENS: Counter = Counter::new("engine.tokens", "{token}", "Tokens generated.");
/// TOKENS.add(16);
/// ```
pub struct Counter<A = NoAttributes>(Declaration, PhantomData<fn(A)>);

/// The latest value of something. Make it a `static`, and list it in the
/// [`Catalog`](super::Catalog).
///
/// ```
/// use telemetry_ops::Gauge;
///
/// static POWER: Gauge = Gauge::new("gpu.power", "W", "What the GPU draws.");
/// # fn read_sensor() -> Option<f64> { None }
/// POWER.set(read_sensor());
/// ```
pub struct Gauge<A = NoAttributes>(Declaration, PhantomData<fn(A)>);

/// The spread of a value. Make it a `static`, and list it in the [`Catalog`](super::Catalog).
///
/// ```
/// use telemetry_ops::Histogram;
///
/// static TTFT: Histogram =
///     Histogram::new("engine.ttft", "s", &[0.01, 0.1, 1.0], "Time to the first token.");
/// TTFT.record(std::time::Duration::from_millis(20));
/// ```
pub struct Histogram<A = NoAttributes>(Declaration, PhantomData<fn(A)>);

impl<A> Counter<A> {
    /// Declares a counter. A unit is written as in UCUM: `s`, `By`, `{token}`, or `1` for none.
    #[must_use]
    pub const fn new(name: &'static str, unit: &'static str, description: &'static str) -> Self {
        let declaration = Declaration::new(name, unit, MetricKind::Counter, description);
        Self(declaration, PhantomData)
    }
}

impl<A> Gauge<A> {
    /// Declares a gauge, with a unit as for a [`Counter`].
    #[must_use]
    pub const fn new(name: &'static str, unit: &'static str, description: &'static str) -> Self {
        let declaration = Declaration::new(name, unit, MetricKind::Gauge, description);
        Self(declaration, PhantomData)
    }
}

impl<A> Histogram<A> {
    /// Declares a histogram, with a unit as for a [`Counter`] and the ascending upper bounds of
    /// its buckets.
    #[must_use]
    pub const fn new(
        name: &'static str,
        unit: &'static str,
        bounds: &'static [f64],
        description: &'static str,
    ) -> Self {
        let declaration = Declaration::new(name, unit, MetricKind::Histogram(bounds), description);
        Self(declaration, PhantomData)
    }
}

/// Each way to record, with attributes and without.
macro_rules! recorders {
    ($($(#[$docs:meta])* $metric:ident :: $plain:ident, $with:ident => $update:ident;)*) => {$(
        impl $metric {
            $(#[$docs])*
            #[inline]
            pub fn $plain(&'static self, value: impl Reading) {
                if running::is_on() {
                    self.0.record(Update::$update, value.number(), Vec::new());
                }
            }
        }

        impl<A: Telemetry> $metric<A> {
            #[doc = concat!("As [`", stringify!($plain), "`](", stringify!($metric), "::", stringify!($plain), ").")]
            /// `attributes` is called only while tracing is on.
            #[inline]
            pub fn $with(&'static self, value: impl Reading, attributes: impl FnOnce() -> A) {
                if let Some(labels) = running::is_on().then(|| labels(&attributes())).flatten() {
                    self.0.record(Update::$update, value.number(), labels);
                }
            }
        }
    )*};
}

recorders! {
    /// Adds to the sum. A negative value is left out.
    Counter::add, add_with => Value;
    /// Follows a total that something else keeps, by adding what it grew by since the last call.
    /// A total that went backwards adds nothing, and counting goes on from it.
    Counter::follow, follow_with => Total;
    /// Sets the value. An absent one withdraws it until the next call.
    Gauge::set, set_with => Value;
    /// Records one value.
    Histogram::record, record_with => Value;
}

/// A [`Counter`], [`Gauge`] or [`Histogram`], whatever its attributes.
pub trait AnyMetric: DeclaredMetric {}

impl<T: DeclaredMetric> AnyMetric for T {}

#[doc(hidden)]
pub trait DeclaredMetric: Sync {
    fn declaration(&self) -> &Declaration;
    fn fields(&self) -> Vec<Field>;
}

macro_rules! declared {
    ($($metric:ident)*) => {$(
        impl<A: Attributes> DeclaredMetric for $metric<A> {
            fn declaration(&self) -> &Declaration {
                &self.0
            }

            fn fields(&self) -> Vec<Field> {
                A::fields()
            }
        }

        impl<A> fmt::Debug for $metric<A> {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.debug_tuple(stringify!($metric)).field(&self.0.name).finish()
            }
        }
    )*};
}

declared!(Counter Gauge Histogram);

/// `None` if the attributes cannot be read: the value would land in another series.
fn labels(value: &impl Telemetry) -> Option<Vec<KeyValue>> {
    let mut labels = Vec::new();
    attributes::each(value, |label| labels.push(label)).then_some(labels)
}

#[derive(Clone, Copy)]
pub(super) enum MetricKind {
    Counter,
    Gauge,
    Histogram(&'static [f64]),
}

#[derive(Clone, Copy, PartialEq)]
enum Update {
    Value,
    /// A total that something else keeps. The counter grows by the total's increase.
    Total,
}

/// What a metric is, apart from the type of its attributes.
#[doc(hidden)]
pub struct Declaration {
    pub(super) name: &'static str,
    pub(super) unit: &'static str,
    pub(super) kind: MetricKind,
    pub(super) description: &'static str,
    /// `None` unless the running catalog lists it.
    instrument: RwLock<Option<Instrument>>,
}

enum Instrument {
    /// Spans are exported, and metrics are not.
    Off,
    Counter(sdk::Counter<f64>, Latest),
    Gauge(Arc<Latest>),
    Histogram(sdk::Histogram<f64>),
}

/// The last value for each set of attributes.
struct Latest {
    values: Mutex<HashMap<Vec<KeyValue>, f64>>,
    losses: Arc<Losses>,
}

impl Latest {
    /// The value before, or 0 for a new series. `None` if there is no room for a new series.
    fn replace(&self, labels: Vec<KeyValue>, value: f64) -> Option<f64> {
        let mut values = lock(&self.values);
        if values.len() >= MAX_SERIES && !values.contains_key(&labels) {
            let cause = "a metric has too many sets of attributes; give its numbers a `bucket`";
            self.losses.lose_points(1, cause);
            return None;
        }
        Some(values.insert(labels, value).unwrap_or(0.0))
    }
}

impl Declaration {
    const fn new(
        name: &'static str,
        unit: &'static str,
        kind: MetricKind,
        description: &'static str,
    ) -> Self {
        Self {
            name,
            unit,
            kind,
            description,
            instrument: RwLock::new(None),
        }
    }

    pub(super) fn connect(&self, pipeline: &Pipeline) {
        self.set(Some(match &pipeline.meter {
            Some(meter) => self.build(meter, &pipeline.losses),
            None => Instrument::Off,
        }));
    }

    pub(super) fn disconnect(&self) {
        self.set(None);
    }

    fn set(&self, instrument: Option<Instrument>) {
        let place = self.instrument.write();
        *place.unwrap_or_else(PoisonError::into_inner) = instrument;
    }

    fn build(&self, meter: &Meter, losses: &Arc<Losses>) -> Instrument {
        let latest = Latest {
            values: Mutex::default(),
            losses: Arc::clone(losses),
        };
        let (name, unit, text) = (self.name, self.unit, self.description);
        match self.kind {
            MetricKind::Counter => {
                let counter = meter.f64_counter(name).with_unit(unit);
                Instrument::Counter(counter.with_description(text).build(), latest)
            }
            MetricKind::Histogram(bounds) => {
                let histogram = meter.f64_histogram(name).with_boundaries(bounds.to_vec());
                Instrument::Histogram(histogram.with_unit(unit).with_description(text).build())
            }
            // The SDK's plain gauge cannot withdraw a value, and would repeat it for ever.
            MetricKind::Gauge => {
                let latest = Arc::new(latest);
                let read = Arc::clone(&latest);
                meter
                    .f64_observable_gauge(name)
                    .with_unit(unit)
                    .with_description(text)
                    .with_callback(move |gauge| {
                        for (labels, value) in &*lock(&read.values) {
                            gauge.observe(*value, labels);
                        }
                    })
                    .build();
                Instrument::Gauge(latest)
            }
        }
    }

    fn record(&self, update: Update, value: Option<f64>, labels: Vec<KeyValue>) {
        let instrument = self.instrument.read();
        let instrument = instrument.unwrap_or_else(PoisonError::into_inner);
        match (&*instrument, value) {
            (None, _) => {
                drop(instrument);
                running::note_undeclared(self.name);
            }
            (Some(Instrument::Counter(counter, totals)), Some(value @ 0.0..)) => {
                let before = match update {
                    Update::Value => Some(0.0),
                    Update::Total => totals.replace(labels.clone(), value),
                };
                if let Some(before) = before.filter(|before| *before <= value) {
                    counter.add(value - before, &labels);
                }
            }
            (Some(Instrument::Gauge(latest)), Some(value)) => drop(latest.replace(labels, value)),
            (Some(Instrument::Gauge(latest)), None) => drop(lock(&latest.values).remove(&labels)),
            (Some(Instrument::Histogram(histogram)), Some(value)) => {
                histogram.record(value, &labels);
            }
            (Some(_), _) => {}
        }
    }
}
