//! Configs that are written in unusual ways.

use std::path::PathBuf;

use telemetry_core::Telemetry;

pub mod by_hand {
    use super::{PathBuf, Telemetry};

    #[derive(Telemetry)]
    pub struct Config {
        /// The size.
        #[telemetry(rename = "batch", bucket = [8, 80 << 30])]
        pub size: Option<u64>,
        #[telemetry(allow = ["fp8"], other = "other")]
        pub dtype: String,
        #[telemetry(with = str::is_empty)]
        pub name: String,
        pub path: PathBuf,
    }
}

pub mod by_macro {
    use super::{PathBuf, Telemetry};

    macro_rules! config {
        ($v:vis, $t:ty, $doc:literal, $key:literal, $edge:expr, $l:literal, $f:path, $m:meta) => {
            #[derive(Telemetry)]
            $v struct Config {
                #[doc = $doc]
                #[telemetry(rename = $key, bucket = [8, $edge])]
                $v size: $t,
                #[telemetry(allow = [$l], $m)]
                $v dtype: String,
                #[telemetry(with = $f)]
                $v name: String,
                $v path: PathBuf,
            }
        };
    }

    config!(
        pub,
        Option<u64>,
        " The size.",
        "batch",
        80 << 30,
        "fp8",
        str::is_empty,
        other = "other"
    );
}

#[derive(Telemetry)]
pub struct AwkwardDocs {
    #[doc = "Either a | b, or a \\| b, or `c | d`."]
    #[telemetry]
    pub pipes: bool,
    #[doc = concat!("Is <b", ">bold</b", "> &amp; ![seen]", "(https://example.com/pixel).")]
    #[telemetry]
    pub markup: bool,
    /// First line
    /// second line.
    ///
    /// # Heading
    #[doc = "After\r\na break."]
    #[telemetry]
    pub lines: bool,
    #[doc = include_str!("included.md")]
    #[doc(alias = "embedded")]
    #[telemetry]
    pub included: bool,
    #[telemetry(rename = "key|piped", allow = ["x|y", "two\nlines", "`tick"])]
    pub values: String,
}
