//! Expands Slurm's lists of hosts, such as `gpu[08-10,12],login1`.

use anyhow::{Context, Result, ensure};

const MAX_HOSTS: usize = 65_536;

pub(super) fn expand(list: &str) -> Result<Vec<String>> {
    let mut in_brackets = false;
    let patterns = list.split(|letter| {
        in_brackets = letter == '[' || (in_brackets && letter != ']');
        letter == ',' && !in_brackets
    });
    let mut hosts = Vec::new();
    for pattern in patterns.map(str::trim).filter(|text| !text.is_empty()) {
        expand_into(&mut hosts, pattern)?;
    }
    Ok(hosts)
}

fn expand_into(hosts: &mut Vec<String>, pattern: &str) -> Result<()> {
    let Some((before, rest)) = pattern.split_once('[') else {
        ensure!(hosts.len() < MAX_HOSTS, "more than {MAX_HOSTS} nodes");
        hosts.push(pattern.to_owned());
        return Ok(());
    };
    let (ranges, after) = rest.split_once(']').context("a `[` is not closed")?;
    for range in ranges.split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let width = first.len();
        let (first, last): (u64, u64) = (first.parse()?, last.parse()?);
        ensure!(first <= last, "the range {range} runs backwards");
        for number in first..=last {
            expand_into(hosts, &format!("{before}{number:0width$}{after}"))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::expand;

    #[test]
    fn lists_expand_in_order() {
        for (list, hosts) in [
            ("", ""),
            ("a,b", "a b"),
            ("gpu[08-10,12],login1", "gpu08 gpu09 gpu10 gpu12 login1"),
            ("n[9-10]", "n9 n10"),
            ("r[1-2]n[1,3]-ib", "r1n1-ib r1n3-ib r2n1-ib r2n3-ib"),
        ] {
            assert_eq!(expand(list).unwrap().join(" "), hosts);
        }
    }

    #[test]
    fn broken_and_endless_lists_are_refused() {
        for list in ["n[1", "n[]", "n[a]", "n[3-1]", "n[1-99999999999]"] {
            assert!(expand(list).is_err(), "{list}");
        }
    }
}
