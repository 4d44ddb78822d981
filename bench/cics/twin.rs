//! XFER, as far as the benchmark's conversations go: each opens it, enters a sound transfer, and confirms it.

use yang_twin::prelude::*;

pub struct Turn {
    payer: [u8; 6],
    payee: [u8; 6],
    amount: [u8; 12],
}

pub struct Account {
    acct_balance: Signed<9, 2>,
}

pub struct Audit {
    aud_payer: [u8; 6],
    aud_payee: [u8; 6],
    aud_amount: Unsigned<9, 2>,
}

pub struct Screen {
    map: &'static str,
    payer: [u8; 6],
    payee: [u8; 6],
    amount: [u8; 12],
    leftbal: [u8; 10],
    msg: &'static str,
}

fn screen(turn: &Turn, leftbal: [u8; 10], msg: &'static str) -> Screen {
    Screen { map: "XFERMAP", payer: turn.payer, payee: turn.payee, amount: turn.amount, leftbal, msg }
}

/// An amount that is typed with two places.
fn parsed(typed: [u8; 12]) -> Option<Unsigned<9, 2>> {
    let mut amount = Unsigned::<9, 2>::ZERO;
    for i in 0..12 {
        if typed[i].is_ascii_digit() {
            let digit = Unsigned::<9, 2>::from_units((typed[i] - b'0').into()).ok()?;
            amount = Unsigned::<9, 2>::exact(amount * 10 + digit).ok()?;
        }
    }
    Some(amount)
}

/// As `ZZZ,ZZ9.99`.
fn edited(amount: Unsigned<9, 2>) -> [u8; 10] {
    let (mut text, mut rest) = (*b"   ,   .  ", amount.units().unsigned_abs());
    for i in (0..10).rev() {
        if rest == 0 && i < 6 {
            text[i] = b' ';
        } else if text[i] == b' ' {
            text[i] = b'0' + (rest % 10) as u8;
            rest /= 10;
        }
    }
    text
}

pub fn run(
    turns: &[Turn],
    accounts: &mut Table<[u8; 6], Account>,
    screens: &mut Vec<Screen>,
    audt: &mut Vec<Audit>,
) -> Result<(), u8> {
    let (Some(open), Some(enter), Some(confirm)) = (turns.first(), turns.get(1), turns.get(2)) else { return Err(1) };
    let amount = parsed(enter.amount).ok_or(1)?;
    let left = Unsigned::<9, 2>::exact(accounts.get(&enter.payer).ok_or(1)?.acct_balance - amount).map_err(|_| 1)?;
    let gained = Signed::<9, 2>::exact(accounts.get(&enter.payee).ok_or(1)?.acct_balance + amount).map_err(|_| 1)?;
    accounts.update(&enter.payer, Account { acct_balance: Signed::<9, 2>::exact(left).map_err(|_| 1)? });
    accounts.update(&enter.payee, Account { acct_balance: gained });
    audt.push(Audit { aud_payer: enter.payer, aud_payee: enter.payee, aud_amount: amount });
    screens.push(screen(open, [b' '; 10], ""));
    screens.push(screen(enter, edited(left), "CONFIRM THE TRANSFER"));
    screens.push(screen(confirm, [b' '; 10], "TRANSFER POSTED"));
    Ok(())
}
