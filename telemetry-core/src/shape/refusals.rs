//! Gives the commonest unsafe types a compile error of their own.
//!
//! Each impl here is conditional on a trait that nothing implements and no other crate can name,
//! so it never applies. Its only effect is that the compiler prints that trait's message. The
//! `for<'any>` stops the compiler from rejecting the false condition in this file.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU8;
use std::time::{Instant, SystemTime};

use super::{Item, Recorder, Shape, Telemetry};

/// The type that each condition is about. With the refused type here, the general message would
/// win.
pub struct Refused;

macro_rules! refuse {
    ($never:ident for $($(@$parameters:tt)? $ty:path),*) => {
        $(refuse!(@one $never $ty, $($parameters)?);)*
    };
    (@one $never:ident $ty:ty, $([$($parameter:ident),*])?) => {
        #[doc(hidden)]
        impl$(<$($parameter),*>)? Telemetry for $ty where for<'any> Refused: $never<$ty> {
            const SHAPE: &'static Shape = Shape::REFUSED;
            fn record(&self, _: &mut Recorder) {}
        }

        impl$(<$($parameter),*>)? Item for $ty where for<'any> Refused: $never<$ty> {}
    };
}

#[diagnostic::on_unimplemented(
    message = "`{T}` cannot be reported, as free text can hold a name or a secret",
    label = "free text",
    note = "list the values that may be reported: `#[telemetry(allow = [\"a\", \"b\"])]`",
    note = "or report less with another reducer: `presence`, `changed = DEFAULT` or `with = function`"
)]
pub trait SafeText<T: ?Sized> {}
refuse!(SafeText for String, str, char, OsString, OsStr);

#[diagnostic::on_unimplemented(
    message = "`{T}` cannot be reported, as a path can name a person or a project",
    label = "a path",
    note = "report whether it is the default: `#[telemetry(changed = Path::new(DEFAULT))]`",
    note = "in an `Option`, report whether it is set: `#[telemetry(presence)]`",
    note = "or use another reducer: `allow = [..]` or `with = function`"
)]
pub trait SafePath<T: ?Sized> {}
refuse!(SafePath for PathBuf, Path);

#[diagnostic::on_unimplemented(
    message = "`{T}` cannot be reported, as an address identifies a machine",
    label = "an address",
    note = "report whether it is the default: `#[telemetry(changed = DEFAULT)]`",
    note = "or use another reducer: `with = function`, or `presence` on an `Option`"
)]
pub trait SafeAddress<T: ?Sized> {}
refuse!(SafeAddress for IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6);

#[diagnostic::on_unimplemented(
    message = "`{T}` cannot be reported, as a manifest cannot list the keys of a map",
    label = "a map",
    note = "report its size: `#[telemetry(count)]`",
    note = "or use another reducer: `values` (which drops the keys), `presence` or `with = function`",
    note = "to count something for each variant of an enum, record a `tally` event that has the enum as `by`"
)]
pub trait SafeMap<T: ?Sized> {}
refuse!(SafeMap for @[K, V, S] HashMap<K, V, S>, @[K, V] BTreeMap<K, V>);

#[diagnostic::on_unimplemented(
    message = "`{T}` cannot be reported, as 128 bits are enough for a unique id",
    label = "a 128-bit integer",
    note = "report its range: `#[telemetry(bucket = [8, 64])]`",
    note = "or use another reducer: `changed = DEFAULT` or `with = function`"
)]
pub trait SafeWidth<T: ?Sized> {}
refuse!(SafeWidth for u128, i128, NonZero<u128>, NonZero<i128>);

#[diagnostic::on_unimplemented(
    message = "`{T}` cannot be reported, as an exact time can single out one user",
    label = "a point in time",
    note = "use a reducer: `#[telemetry(with = function)]`, or `presence` on an `Option`"
)]
pub trait SafeTime<T: ?Sized> {}
refuse!(SafeTime for SystemTime, Instant);

#[diagnostic::on_unimplemented(
    message = "a sequence of `{T}` cannot be reported, as bytes can spell any text",
    label = "bytes",
    note = "report how many there are: `#[telemetry(count)]`",
    note = "or use another reducer: `presence` or `with = function`"
)]
pub trait SafeBytes<T: ?Sized> {}
impl Item for u8 where for<'any> Refused: SafeBytes<u8> {}
impl Item for NonZero<u8> where for<'any> Refused: SafeBytes<NonZero<u8>> {}
impl Item for AtomicU8 where for<'any> Refused: SafeBytes<AtomicU8> {}
