//! Applies each account's payments in order, and different accounts at once, on tokio.
//!
//! `cargo run -p keyq --example accounts`

use std::collections::BTreeMap;
use std::time::Duration;

use keyq::{BuildError, Queue};

const ACCOUNTS: [&str; 3] = ["current", "savings", "travel"];
const PAYMENTS: u32 = 10;

type Ledger = BTreeMap<String, Vec<u32>>;

/// A slow bank that turns down the first try of every fourth payment.
async fn transfer(payment: u32, attempts: u32) -> Result<(), &'static str> {
    tokio::time::sleep(Duration::from_millis(2)).await;
    if payment.is_multiple_of(4) && attempts == 0 { Err("the bank is busy") } else { Ok(()) }
}

async fn settle() -> Result<Ledger, BuildError> {
    // The limit per key keeps one stuck account from taking every slot.
    let queue = Queue::<String, u32>::builder()
        .capacity(16)
        .per_key_limit(8)
        .respect_backoff(true)
        .build()?;
    let (record, records) = std::sync::mpsc::channel();

    for _ in 0..4 {
        let (queue, record) = (queue.clone(), record.clone());
        tokio::spawn(async move {
            while let Some(work) = queue.recv().await {
                let payment = *work.payload().expect("every event has one");
                match transfer(payment, work.attempts()).await {
                    Ok(()) => {
                        _ = record.send((work.key().clone(), payment));
                        work.done();
                    }
                    Err(cause) => {
                        println!("{} #{payment}: {cause}, so its later payments wait", work.key());
                        work.retry();
                    }
                }
            }
        });
    }

    for payment in 1..=PAYMENTS {
        for account in ACCOUNTS {
            let _ = queue.offer(account).payload(payment).event().add_async().await;
        }
    }
    // Work that fails after a shutdown is not retried, so wait first.
    queue.idle().await;
    queue.shutdown();

    let mut ledger = Ledger::new();
    records
        .try_iter()
        .for_each(|(account, payment)| ledger.entry(account).or_default().push(payment));
    Ok(ledger)
}

#[tokio::main]
async fn main() -> Result<(), BuildError> {
    for (account, payments) in settle().await? {
        println!("{account}: {payments:?}");
    }
    Ok(())
}

#[tokio::test]
async fn every_account_gets_every_payment_once_and_in_order() {
    let expected = ACCOUNTS.map(|account| (account.to_owned(), Vec::from_iter(1..=PAYMENTS)));
    assert_eq!(settle().await.unwrap(), Ledger::from(expected));
}
