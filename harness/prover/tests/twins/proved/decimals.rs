use yang_twin::prelude::*;

type Balance = Signed<9, 2>;
type Rate = Unsigned<2, 3>;
type Interest = Signed<7, 2>;

#[requires(balance >= 0)]
#[ensures(match result {
    Ok(interest) => interest <= balance * rate / 1200 && (balance * rate / 1200 - interest) * 100 < 1,
    Err(SizeError) => balance * rate / 1200 >= 10_000_000,
})]
fn interest(balance: Balance, rate: Rate) -> Result<Interest, SizeError> {
    Interest::truncated(balance * rate / 1200)
}

#[ensures(result.0 + result.1 == whole)]
fn halves(whole: Balance) -> (Balance, Balance) {
    let first = Balance::rounded(whole / 2).unwrap();
    (first, Balance::exact(whole - first).unwrap())
}

#[requires(count > 0)]
#[ensures(result.is_ok())]
fn share(whole: Balance, count: u16) -> Result<Balance, SizeError> {
    Balance::rounded_even(whole / count)
}
