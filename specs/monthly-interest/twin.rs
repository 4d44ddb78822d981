//! Charges each loan a month of its yearly rate, and refuses interest that the field cannot hold.

use yang_twin::prelude::*;

type Interest = Signed<5, 2>;

const CHARGED: u8 = b'C';
const INTEREST_FREE: u8 = b'F';
const REFUSED: u8 = b'R';

pub struct Loan {
    pub loan_id: u32,
    pub balance: Signed<9, 2>,
    pub rate: Unsigned<2, 2>,
}

pub struct Charge {
    pub charged_id: u32,
    pub outcome: u8,
    pub interest: Interest,
}

/// Whether `interest` is `due` cut toward zero, to the cent.
#[logic]
fn is_to_the_cent(interest: Interest, due: Exact) -> bool {
    let cents_short = (due - interest) * 100;
    if due < 0 {
        -cents_short >= 0 && -cents_short < 1
    } else {
        cents_short >= 0 && cents_short < 1
    }
}

#[logic]
fn is_right(loan: &Loan, charge: &Charge) -> bool {
    let due = loan.balance * loan.rate / 1200;
    let is_explained = match charge.outcome {
        INTEREST_FREE => loan.rate == 0 && charge.interest == 0,
        CHARGED => loan.rate > 0 && is_to_the_cent(charge.interest, due),
        REFUSED => (due >= 100_000 || due <= -100_000) && charge.interest == 0,
        _ => false,
    };
    charge.charged_id == loan.loan_id && is_explained
}

#[ensures(is_right(loan, &result))]
#[depends(result.interest: loan.balance, loan.rate)]
fn charge_one(loan: &Loan) -> Charge {
    let (outcome, interest) = if loan.rate == 0 {
        (INTEREST_FREE, Interest::ZERO)
    } else {
        match Interest::truncated(loan.balance * loan.rate / 1200) {
            Ok(interest) => (CHARGED, interest),
            Err(SizeError) => (REFUSED, Interest::ZERO),
        }
    };
    Charge {
        charged_id: loan.loan_id,
        outcome,
        interest,
    }
}

#[ensures(result.len() == loan.len())]
#[ensures(forall(0..loan.len(), |k| is_right(&loan[k], &result[k])))]
pub fn charge_all(loan: &[Loan]) -> Vec<Charge> {
    let mut charges = Vec::new();
    while charges.len() < loan.len() {
        invariant!(charges.len() <= loan.len());
        invariant!(forall(0..charges.len(), |k| is_right(
            &loan[k],
            &charges[k]
        )));
        variant!(loan.len() - charges.len());
        charges.push(charge_one(&loan[charges.len()]));
    }
    charges
}
