use std::path::PathBuf;

use telemetry_core::Telemetry;

macro_rules! config {
    ($v:vis $name:ident: $t:ty) => {
        #[derive(Telemetry)]
        $v struct Config {
            #[telemetry]
            $v $name: $t,
        }
    };
}

config!(pub field: PathBuf);

fn main() {}
