use yang_twin::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Account {
    balance: i64,
    limit: i64,
    frozen: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Refusal {
    Frozen = 8,
    OverLimit,
}

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Deposit(u32),
    Withdraw { amount: u32 },
    Close,
}

impl Account {
    const MOST: i64 = 999_999_999_999;

    #[logic]
    fn is_sound(&self) -> bool {
        0 <= self.limit && self.limit <= Self::MOST && -self.limit <= self.balance && self.balance <= Self::MOST
    }

    #[requires(self.is_sound())]
    #[ensures(self.is_sound() && self.limit == old(self.limit))]
    #[ensures(result.is_ok() || *self == old(*self))]
    #[ensures(result.is_err() || self.balance == old(self.balance) + change)]
    #[depends(result: self, change; self.limit: self.limit)]
    fn post(&mut self, change: i32) -> Result<(), Refusal> {
        if self.frozen {
            return Err(Refusal::Frozen);
        }
        let after = Account { balance: self.balance + change as i64, ..*self };
        if !after.is_sound() {
            return Err(Refusal::OverLimit);
        }
        self.balance = after.balance;
        Ok(())
    }
}

fn change(order: Order) -> Option<i64> {
    match order {
        Order::Deposit(amount) => Some(amount.into()),
        Order::Withdraw { amount } if amount > 0 => Some(-(amount as i64)),
        Order::Withdraw { .. } | Order::Close => None,
    }
}

#[requires(account.is_sound())]
#[ensures(account.is_sound())]
#[ensures(order != Order::Close || result == Ok(false))]
fn obey(account: &mut Account, order: Order) -> Result<bool, Refusal> {
    let Some(change) = change(order) else {
        return Ok(false);
    };
    if let Ok(change) = i32::try_from(change) {
        account.post(change)?;
    }
    Ok(true)
}

#[ensures(result == 8 || result == 9)]
fn code(refusal: Refusal) -> u8 {
    refusal as u8
}

#[ensures(forall(0..accounts.len(), |k| accounts[k].frozen && accounts[k].balance == old(accounts[k].balance)))]
fn freeze(accounts: &mut [Account]) {
    for i in 0..accounts.len() {
        invariant!(forall(0..i, |k| accounts[k].frozen));
        accounts[i].frozen = true;
    }
}
