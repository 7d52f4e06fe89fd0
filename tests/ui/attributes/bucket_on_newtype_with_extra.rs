use telemetry_core::Telemetry;

#[derive(Telemetry)]
#[telemetry(extra(gib = |bytes| bytes.0 >> 30))]
struct Bytes(u64);

#[derive(Telemetry)]
struct Config {
    #[telemetry(bucket = [8])]
    field: Bytes,
}

fn main() {}
