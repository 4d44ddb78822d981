//! Pays an account's balance in full, and refuses a balance that the payment cannot hold.

use yang_twin::prelude::*;

type Balance = Signed<10, 2>;
type Amount = Signed<9, 2>;

const PAID: u8 = b'P';
const NOTHING_DUE: u8 = b'N';
const REFUSED: u8 = b'R';

pub struct Account {
    pub acct_id: u64,
    pub balance: Balance,
}

pub struct Payment {
    pub payer_id: u64,
    pub outcome: u8,
    pub amount: Amount,
    pub balance_after: Balance,
}

#[ensures(result.payer_id == account.acct_id)]
#[ensures(result.amount + result.balance_after == account.balance)]
#[ensures(result.outcome != PAID || result.balance_after == 0)]
#[ensures(result.outcome == PAID || result.amount == 0)]
#[ensures((result.outcome == NOTHING_DUE) == (account.balance <= 0))]
#[ensures((result.outcome == REFUSED) == (account.balance > Amount::MAX))]
#[depends(result.amount: account.balance)]
pub fn pay(account: &Account) -> Payment {
    let (outcome, amount, balance_after) = if account.balance <= 0 {
        (NOTHING_DUE, Amount::ZERO, account.balance)
    } else {
        match Amount::exact(account.balance) {
            Ok(amount) => (PAID, amount, Balance::ZERO),
            Err(SizeError) => (REFUSED, Amount::ZERO, account.balance),
        }
    };
    Payment {
        payer_id: account.acct_id,
        outcome,
        amount,
        balance_after,
    }
}
