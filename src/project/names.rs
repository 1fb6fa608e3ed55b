//! Which files use each name. It is built anew for each keystroke in an editor, so it is grouped and never sorted.

/// Uses of names that share a group, on average.
const GROUP_SIZE: usize = 4;

pub(super) struct NameIndex {
    /// Where each group starts, and then where the last ends.
    starts: Vec<u32>,
    /// Pairs of a name's key and a file's position. Those of one key are in the order of their files.
    uses: Vec<(u32, u32)>,
}

fn group_of(key: u32, groups: usize) -> usize {
    ((u64::from(key) * groups as u64) >> u32::BITS) as usize
}

impl NameIndex {
    /// From the keys of each file's names, which are hashes.
    pub fn new(keys_by_file: &[Vec<u32>]) -> Self {
        let count: usize = keys_by_file.iter().map(Vec::len).sum();
        let groups = count / GROUP_SIZE + 1;
        let mut starts = vec![0; groups + 1];
        keys_by_file.iter().flatten().for_each(|&key| starts[group_of(key, groups)] += 1);
        for group in 1..=groups {
            starts[group] += starts[group - 1];
        }
        // Each group is filled from its end, which leaves its start.
        let mut uses = vec![(0, 0); count];
        for (position, keys) in keys_by_file.iter().enumerate().rev() {
            for &key in keys {
                let start = &mut starts[group_of(key, groups)];
                *start -= 1;
                uses[*start as usize] = (key, position as u32);
            }
        }
        Self { starts, uses }
    }

    /// The positions of the files that have a key, in order.
    pub fn files_with(&self, key: u32) -> impl Iterator<Item = usize> {
        let group = group_of(key, self.starts.len() - 1);
        let uses = &self.uses[self.starts[group] as usize..self.starts[group + 1] as usize];
        uses.iter().filter(move |&&(own, _)| own == key).map(|&(_, position)| position as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_gives_its_own_files_in_order() {
        let spread = |key: u32| key.wrapping_mul(0x9e37_79b9);
        let divisors = |file: u32| Vec::from_iter((1..40).filter(|&key| file.is_multiple_of(key)).map(spread));
        let index = NameIndex::new(&Vec::from_iter((0..100).map(divisors)));
        for key in 1..40 {
            assert!(index.files_with(spread(key)).eq((0..100).step_by(key as usize)));
        }
        assert_eq!(index.files_with(u32::MAX).chain(NameIndex::new(&[]).files_with(0)).count(), 0);
    }
}
