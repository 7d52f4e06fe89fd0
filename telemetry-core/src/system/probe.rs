//! Looks at the machine. Whatever cannot be read, or makes no sense, is unknown.

use std::fs::File;
use std::io::Read;
use std::path::Path;

fn read(path: &Path) -> Option<String> {
    // Room for the whole file, so that one call reads it.
    let mut text = String::with_capacity(4096);
    File::open(path)
        .ok()?
        .take(64 << 10)
        .read_to_string(&mut text)
        .ok()?;
    Some(text)
}

/// The machine's memory, or the lowest limit on the process's control group and those above it.
pub(super) fn memory_bytes(root: &Path) -> Option<u64> {
    let meminfo = read(&root.join("proc/meminfo"))?;
    let total = meminfo
        .lines()
        .find_map(|line| line.strip_prefix("MemTotal:"))?;
    let total = total
        .trim()
        .strip_suffix(" kB")?
        .parse::<u64>()
        .ok()?
        .checked_mul(1024)
        .filter(|bytes| *bytes > 0)?;
    // The kernel and the firmware keep up to this much, so that a 64 GiB machine shows about 62.8.
    // It is too little to lift a size such as 61 GiB into the next bucket.
    let total = total.checked_add(total / 25 + (256 << 20))?;

    let groups = read(&root.join("proc/self/cgroup")).unwrap_or_default();
    let limit = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (mount, file) = match controllers {
            "" => ("sys/fs/cgroup", "memory.max"),
            "memory" => ("sys/fs/cgroup/memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let of_group = |group| {
            read(&root.join(mount).join(group).join(file))?
                .trim()
                .parse()
                .ok()
        };
        Path::new(group).ancestors().filter_map(of_group).min()
    };
    groups
        .lines()
        .filter_map(limit)
        .chain([total])
        .min()
        .filter(|bytes| *bytes > 0)
}

pub(crate) fn in_container(root: &Path) -> bool {
    // Enroot, and so Slurm's Pyxis, passes no variable in. It creates `.lock` at each start.
    let markers = [".dockerenv", "run/.containerenv", ".singularity.d", ".lock"];
    let variables = ["KUBERNETES_SERVICE_HOST", "container"];
    markers.iter().any(|marker| root.join(marker).exists())
        || variables
            .iter()
            .any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::memory_bytes;

    const MEMINFO: (&str, &[u8]) = (
        "proc/meminfo",
        b"MemTotal:       16777216 kB\nMemFree: 1 kB\n",
    );

    fn memory(files: &[(&str, &[u8])]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (name, bytes) in files {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, bytes).unwrap();
        }
        memory_bytes(root.path())
    }

    #[test]
    fn the_lowest_limit_above_the_process_counts() {
        assert_eq!(memory(&[MEMINFO]).map(|bytes| bytes >> 30), Some(16));
        let v2 = [
            MEMINFO,
            ("proc/self/cgroup", b"0::/job/step\n"),
            ("sys/fs/cgroup/job/step/memory.max", b"max\n"),
            ("sys/fs/cgroup/job/memory.max", b"2147483648\n"),
        ];
        assert_eq!(memory(&v2), Some(2 << 30));
        let v1 = [
            MEMINFO,
            (
                "proc/self/cgroup",
                b"5:cpu:/x\n4:memory:/docker/not-mounted\n",
            ),
            (
                "sys/fs/cgroup/memory/memory.limit_in_bytes",
                b"1073741824\n",
            ),
        ];
        assert_eq!(memory(&v1), Some(1 << 30));
    }

    #[test]
    fn a_machine_is_in_the_bucket_of_the_memory_that_it_was_sold_with() {
        let sold_and_shown_gib = [
            (3.75, 3.6),
            (4.0, 3.75),
            (7.5, 7.3),
            (8.0, 7.6),
            (15.0, 14.7),
            (16.0, 15.2),
            (32.0, 30.8),
            (61.0, 59.9),
            (64.0, 62.8),
            (64.0, 61.7),
            (488.0, 480.0),
            (512.0, 495.0),
        ];
        for (sold, shown) in sold_and_shown_gib {
            let meminfo = format!("MemTotal: {:.0} kB", shown * 1024.0 * 1024.0);
            let gib = memory(&[("proc/meminfo", meminfo.as_bytes())]).unwrap() >> 30;
            assert_eq!(gib.ilog2(), (sold as u64).ilog2(), "{sold} GiB");
        }
    }

    #[test]
    fn enroots_lock_file_shows_a_container() {
        let root = tempfile::tempdir().unwrap();
        std::fs::write(root.path().join(".lock"), "").unwrap();
        assert!(super::in_container(root.path()));
    }

    #[test]
    fn garbage_is_unknown() {
        assert_eq!(memory(&[]), None);
        let too_large = b"MemTotal: 18446744073709551615 kB";
        for garbage in [
            &b""[..],
            b"\xff\xfe",
            b"MemTotal: -1 kB",
            b"MemTotal: 0 kB",
            too_large,
        ] {
            assert_eq!(memory(&[("proc/meminfo", garbage)]), None);
        }
        let limit = [
            MEMINFO,
            ("proc/self/cgroup", b"0::/\n"),
            ("sys/fs/cgroup/memory.max", b"lots"),
        ];
        assert_eq!(memory(&limit), memory(&[MEMINFO]));
    }
}
