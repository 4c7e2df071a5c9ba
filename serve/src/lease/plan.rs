//! Spreading shards over the live replicas.
//!
//! Replicas agree only on *how many* shards each should hold. Any free shard will do for one that
//! is short, so no shard moves unless a count has to change.

use crate::hash::stable_hash;

/// What one replica should do next.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Moves {
    pub(super) take: Vec<usize>,
    pub(super) leave: Vec<usize>,
}

/// This replica's share. `others` are the other live replicas; the shares add up to `shards`.
pub(super) fn quota(shards: usize, me: &str, others: &[&str]) -> usize {
    let replicas = others.len() + 1;
    let rank = others.iter().filter(|&&other| other < me).count();
    shards / replicas + usize::from(rank < shards % replicas)
}

pub(super) fn moves(me: &str, quota: usize, mut held: Vec<usize>, mut free: Vec<usize>) -> Moves {
    // Each replica has its own order of preference, so that two seldom go for the same Lease.
    let preference = |shard: &usize| stable_hash(format!("{me}/{shard}").as_bytes());
    held.sort_by_cached_key(preference);
    free.sort_by_cached_key(preference);
    free.truncate(quota.saturating_sub(held.len()));
    Moves { take: free, leave: held.split_off(quota.min(held.len())) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lets each replica move in turn until none wants to. Gives the number of shards taken.
    fn settle(owners: &mut [Option<&'static str>], replicas: &[&'static str]) -> usize {
        let mut taken = 0;
        for _ in 0..3 {
            for &me in replicas {
                let others: Vec<_> = replicas.iter().copied().filter(|&r| r != me).collect();
                let shards = 0..owners.len();
                let held = shards.clone().filter(|&s| owners[s] == Some(me)).collect();
                let free =
                    shards.filter(|&s| !replicas.contains(&owners[s].unwrap_or(""))).collect();
                let moves = moves(me, quota(owners.len(), me, &others), held, free);
                taken += moves.take.len();
                moves.take.iter().for_each(|&shard| owners[shard] = Some(me));
                moves.leave.iter().for_each(|&shard| owners[shard] = None);
            }
        }
        taken
    }

    #[test]
    fn every_shard_gets_an_owner_and_shares_differ_by_at_most_one() {
        let names = ["d", "a", "e", "c", "b"];
        for shards in 1..20 {
            let mut owners = vec![None; shards];
            for count in [1, 3, 5, 2, 4] {
                let live = &names[..count];
                settle(&mut owners, live);
                let share = |name| owners.iter().filter(|&&owner| owner == Some(name)).count();
                let shares: Vec<_> = live.iter().copied().map(share).collect();
                assert_eq!(shares.iter().sum::<usize>(), shards);
                assert!(shares.iter().max().unwrap() - shares.iter().min().unwrap() <= 1);
            }
        }
    }

    #[test]
    fn only_the_share_of_a_replica_that_comes_or_goes_is_moved() {
        let mut owners = [None; 12];
        settle(&mut owners, &["a", "b", "c"]);
        assert_eq!(settle(&mut owners, &["a", "b", "c"]), 0);
        assert_eq!(settle(&mut owners, &["a", "b", "c", "d"]), 3);
        assert_eq!(settle(&mut owners, &["b", "c", "d"]), 3);
    }
}
