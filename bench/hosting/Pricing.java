import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.math.BigDecimal;
import java.math.RoundingMode;

/** PRICING.cpy as a command. */
final class Pricing {
    private Pricing() {}

    private static BigDecimal share(BigDecimal amount, String rate) {
        return amount.multiply(new BigDecimal(rate)).setScale(2, RoundingMode.HALF_UP);
    }

    public static void main(String[] arguments) throws IOException {
        BufferedReader orders = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = orders.readLine()) != null;) {
            int quantity = Integer.parseInt(line.substring(6, 9));
            BigDecimal gross = new BigDecimal(line.substring(9, 14)).movePointLeft(2).multiply(new BigDecimal(quantity));
            BigDecimal discount = share(gross, quantity >= 100 ? "0.125" : quantity >= 10 ? "0.05" : "0");
            BigDecimal tax = share(gross.subtract(discount), "0.19");
            BigDecimal total = gross.subtract(discount).add(tax);
            System.out.printf("%s%08d%08d%09d%n", line.substring(0, 6), discount.unscaledValue(), tax.unscaledValue(), total.unscaledValue());
        }
    }
}
