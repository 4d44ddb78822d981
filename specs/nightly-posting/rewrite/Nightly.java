import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The nightly job, over CSV files: {@code java Nightly.java post|interest}. */
public final class Nightly {
    private static final BigDecimal PERCENT_A_MONTH = new BigDecimal(1200);

    private record Account(int id, String name, String status, BigDecimal limit, BigDecimal balance) {
        Account plus(BigDecimal amount) {
            return new Account(id, name, status, limit, balance.add(amount));
        }
    }

    private final Map<Integer, Account> accounts = new TreeMap<>();
    /** For each account, its balance of each kind. */
    private final Map<Integer, Map<String, BigDecimal>> buckets = new TreeMap<>();
    private final String accountFile;

    private Nightly(String accountFile) throws IOException {
        this.accountFile = accountFile;
        for (String[] row : read(accountFile)) {
            int id = Integer.parseInt(row[0]);
            accounts.put(id, new Account(id, row[1], row[2], new BigDecimal(row[3]), new BigDecimal(row[4])));
        }
        for (String[] row : read("BUCKETS")) {
            addToBucket(Integer.parseInt(row[0]), row[1], new BigDecimal(row[2]));
        }
    }

    public static void main(String[] args) throws IOException {
        boolean posting = args[0].equals("post");
        Nightly job = new Nightly(posting ? "ACCOUNTS" : "MASTER");
        int code = posting ? job.post() : job.accrue(System.getenv("YANG_PARM"));
        job.saveAccounts();
        System.exit(code);
    }

    private int post() throws IOException {
        List<String[]> daily = read("DAILY");
        List<String> rejects = new ArrayList<>();
        for (String[] row : daily) {
            String outcome = postOne(accounts.get(Integer.valueOf(row[1])), row[2], new BigDecimal(row[3]));
            if (!outcome.equals("POSTED")) {
                rejects.add(line(row[0], outcome));
            }
        }
        List<String> balances = new ArrayList<>();
        buckets.forEach((id, kinds) -> kinds.forEach((kind, balance) -> balances.add(line(id, kind, balance))));
        write("BUCKETS", "BKT-ACCT,BKT-KIND,BKT-BALANCE", balances);
        write("REJECTS", "REJ-ID,REJ-REASON", rejects);
        return daily.isEmpty() ? 8 : rejects.isEmpty() ? 0 : 4;
    }

    private String postOne(Account account, String kind, BigDecimal amount) {
        if (account == null) {
            return "NO ACCOUNT";
        }
        if (account.status().equals("C")) {
            return "CLOSED";
        }
        if (account.plus(amount).balance().compareTo(account.limit()) > 0) {
            return "OVER LIMIT";
        }
        accounts.put(account.id(), account.plus(amount));
        addToBucket(account.id(), kind, amount);
        return "POSTED";
    }

    private int accrue(String date) throws IOException {
        Map<String, BigDecimal> rates = new TreeMap<>();
        read("RATES").forEach(row -> rates.put(row[0], new BigDecimal(row[1])));
        List<String> charges = new ArrayList<>();
        buckets.forEach((id, kinds) -> kinds.forEach((kind, balance) -> {
            if (balance.signum() > 0) {
                BigDecimal rate = rates.getOrDefault(kind, BigDecimal.ZERO);
                BigDecimal interest = balance.multiply(rate).divide(PERCENT_A_MONTH, 2, RoundingMode.HALF_UP);
                charges.add(line(date, id, kind, interest));
                accounts.put(id, accounts.get(id).plus(interest));
            }
        }));
        write("CHARGES", "CHG-DATE,CHG-ACCT,CHG-KIND,CHG-AMOUNT", charges);
        return 0;
    }

    private void addToBucket(int account, String kind, BigDecimal amount) {
        buckets.computeIfAbsent(account, id -> new TreeMap<>()).merge(kind, amount, BigDecimal::add);
    }

    private void saveAccounts() throws IOException {
        List<String> rows = new ArrayList<>();
        accounts.values().forEach(it -> rows.add(line(it.id(), it.name(), it.status(), it.limit(), it.balance())));
        write(accountFile, "ACCT-ID,ACCT-NAME,ACCT-STATUS,ACCT-LIMIT,ACCT-BALANCE", rows);
    }

    private static Path path(String dd) {
        return Path.of(System.getenv("DD_" + dd));
    }

    /** The rows under the header. No field of this job holds a comma. */
    private static List<String[]> read(String dd) throws IOException {
        return Files.readAllLines(path(dd)).stream().skip(1).map(line -> line.split(",", -1)).toList();
    }

    private static void write(String dd, String header, List<String> rows) throws IOException {
        List<String> lines = new ArrayList<>(List.of(header));
        lines.addAll(rows);
        Files.write(path(dd), lines);
    }

    private static String line(Object... cells) {
        return String.join(",", List.of(cells).stream().map(String::valueOf).toList());
    }
}
