//! Charges a month's interest on each bucket, and adds it to the balance of the bucket's account.

use yang_twin::prelude::*;

type Money = Signed<7, 2>;
type Buckets = Table<(u32, u8), Bucket>;
type Accounts = Table<u32, Account>;
type Rates = Table<u8, Rate>;

pub struct Bucket {
    pub bkt_balance: Money,
}

pub struct Rate {
    pub rate_percent: Unsigned<3, 2>,
}

#[derive(Clone, Copy)]
pub struct Account {
    pub acct_name: [u8; 23],
    pub acct_status: u8,
    pub acct_limit: Money,
    pub acct_balance: Money,
}

pub struct Charge {
    pub chg_date: Vec<u8>,
    pub chg_acct: u32,
    pub chg_kind: u8,
    pub chg_amount: Money,
}

pub enum Refusal {
    NoAccount = 8,
    TooLarge = 12,
}

/// A month of the yearly rate, to the nearest cent. A kind with no rate is free.
fn interest(bucket: &Bucket, kind: u8, rates: &Rates) -> Result<Money, SizeError> {
    match rates.get(&kind) {
        Some(rate) if bucket.bkt_balance > 0 => Money::rounded(bucket.bkt_balance * rate.rate_percent / 1200),
        _ => Ok(Money::ZERO),
    }
}

/// The cents of interest on those buckets of account `id` that stand just before `end`.
#[logic]
fn owed(buckets: &Buckets, rates: &Rates, id: u32, end: usize) -> i128 {
    if end == 0 || buckets[end - 1].0.0 != id {
        return 0;
    }
    let ((_, kind), bucket) = &buckets[end - 1];
    owed(buckets, rates, id, end - 1) + interest(bucket, *kind, rates).unwrap_or(Money::ZERO).units()
}

/// Whether each balance has grown by the interest on its account's buckets among the first `done`.
#[logic]
fn is_charged(now: &Accounts, before: &Accounts, buckets: &Buckets, rates: &Rates, done: usize) -> bool {
    now.len() == before.len()
        && forall(0..now.len(), |k| {
            let (id, account) = before[k];
            let cents = owed(buckets, rates, id, buckets.rank(&(id + 1, 0)).min(done));
            now[k].0 == id && now[k].1.acct_balance.units() == account.acct_balance.units() + cents
        })
}

#[ensures(result.is_err() || is_charged(master, old(master), buckets, rates, buckets.len()))]
pub fn run(parm: &str, buckets: &Buckets, rates: &Rates, master: &mut Accounts) -> Result<Vec<Charge>, Refusal> {
    let mut charges = Vec::new();
    for (done, ((id, kind), bucket)) in buckets.iter().enumerate() {
        invariant!(is_charged(master, old(master), buckets, rates, done));
        let mut account = *master.get(id).ok_or(Refusal::NoAccount)?;
        let amount = interest(bucket, *kind, rates).map_err(|_| Refusal::TooLarge)?;
        account.acct_balance = Money::exact(account.acct_balance + amount).map_err(|_| Refusal::TooLarge)?;
        master.update(id, account);
        if bucket.bkt_balance > 0 {
            charges.push(Charge {
                chg_date: parm.as_bytes().to_vec(),
                chg_acct: *id,
                chg_kind: *kind,
                chg_amount: amount,
            });
        }
    }
    Ok(charges)
}
