package yang;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.charset.Charset;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * What the rewritten classes of a program call, and the agent that loads them.
 *
 * <p>It has no lambda and joins no strings with a plus, since the first of either costs a JVM tens of milliseconds.
 */
public final class Probe {
    /** After so many events, each is logged only once more. */
    private static final int MOST = 1 << 22;
    private static final byte[] HEX = {'0', '1', '2', '3', '4', '5', '6', '7', '8', '9', 'a', 'b', 'c', 'd', 'e', 'f'};

    private static int[] log = new int[1024];
    private static int count;
    private static final BitSet LATE = new BitSet();
    /** The position in the log at which a test is to be turned over, and that test. */
    private static int due = -1;
    private static int turned;

    /** The standard streams, with no buffer. */
    static InputStream stdin = new FileInputStream(FileDescriptor.in);
    static OutputStream stdout = new FileOutputStream(FileDescriptor.out);
    static OutputStream stderr = new FileOutputStream(FileDescriptor.err);
    static boolean isHosted;

    private Probe() {}

    /** Threads may lose each other's events here. They cannot make it fail. */
    public static void pass(int event) {
        int[] events = log;
        int at = count;
        if (at < events.length) {
            events[at] = event;
            count = at + 1;
        } else {
            overflow(event);
        }
    }

    private static synchronized void overflow(int event) {
        if (log.length < MOST) {
            log = Arrays.copyOf(log, 4 * log.length);
            pass(event);
        } else {
            LATE.set(event);
        }
    }

    /** A code has the test's first event, and in its last three bits the comparison, in the order of the JVM's own. */
    public static boolean test(int left, int right, int code) {
        int kind = code & 6;
        boolean holds = kind == 0 ? left == right : kind == 2 ? left < right : left > right;
        holds ^= (code & 1) == 1 ^ (count == due && code >>> 3 == turned);
        pass((code >>> 3) + (holds ? 0 : 1));
        return holds;
    }

    public static boolean test(Object left, Object right, int code) {
        return test(left == right ? 0 : 1, 0, code);
    }

    /** The table has three characters for each key: its two halves and its arm. The last is the default's arm. */
    public static void choose(int value, String table, int first) {
        int at = 0;
        while (at + 1 < table.length() && (table.charAt(at) << 16 | table.charAt(at + 1)) != value) {
            at += 3;
        }
        pass(first + table.charAt(Math.min(at + 2, table.length() - 1)));
    }

    /** Stands in for {@code System.exit}. */
    public static void exit(int code) {
        if (isHosted) {
            Host.exit(code, false);
        }
        System.exit(code);
    }

    /** The same, where no handler of the calling method is around the call. */
    public static void leave(int code) {
        if (isHosted) {
            Host.exit(code, true);
        }
        System.exit(code);
    }

    /** Stands in for a {@code FileInputStream} on standard input. */
    public static final class In extends FileInputStream {
        public In(FileDescriptor descriptor) {
            super(descriptor);
        }

        @Override public int read() throws IOException { return stdin.read(); }
        @Override public int read(byte[] to) throws IOException { return stdin.read(to); }
        @Override public int read(byte[] to, int at, int most) throws IOException { return stdin.read(to, at, most); }
        @Override public byte[] readAllBytes() throws IOException { return stdin.readAllBytes(); }
        @Override public byte[] readNBytes(int most) throws IOException { return stdin.readNBytes(most); }
        @Override public long transferTo(OutputStream to) throws IOException { return stdin.transferTo(to); }
        @Override public long skip(long most) throws IOException { return stdin.skip(most); }
        @Override public int available() throws IOException { return stdin.available(); }
        @Override public void close() {}
    }

    /** Stands in for a {@code FileOutputStream} on standard output or error. */
    public static final class Out extends FileOutputStream {
        private final OutputStream to;

        public Out(FileDescriptor descriptor) {
            super(descriptor);
            to = descriptor == FileDescriptor.out ? stdout : stderr;
        }

        @Override public void write(int one) throws IOException { to.write(one); }
        @Override public void write(byte[] bytes) throws IOException { to.write(bytes); }
        @Override public void write(byte[] bytes, int at, int length) throws IOException { to.write(bytes, at, length); }
        @Override public void close() {}
    }

    /** Makes {@code System}'s streams anew, as the JVM makes them. */
    static void setStreams() throws IOException {
        System.setIn(new BufferedInputStream(new In(FileDescriptor.in)));
        System.setOut(printing(FileDescriptor.out, "stdout.encoding", "sun.stdout.encoding"));
        System.setErr(printing(FileDescriptor.err, "stderr.encoding", "sun.stderr.encoding"));
    }

    private static PrintStream printing(FileDescriptor descriptor, String key, String formerKey) throws IOException {
        String encoding = System.getProperty(key, System.getProperty(formerKey, Charset.defaultCharset().name()));
        return new PrintStream(new BufferedOutputStream(new Out(descriptor)), true, encoding);
    }

    static void turn(String words) {
        int space = words.indexOf(' ');
        due = space < 0 ? -1 : Integer.parseInt(words.substring(0, space));
        turned = space < 0 ? 0 : Integer.parseInt(words.substring(space + 1));
    }

    /** The line that tells what has been logged since the last. */
    static synchronized byte[] events(int mark) {
        int logged = Math.min(count, log.length);
        int[] all = Arrays.copyOf(log, logged + (LATE.isEmpty() ? 0 : 1 + LATE.cardinality()));
        for (int at = logged, event = -1; at < all.length; event = LATE.nextSetBit(event + 1)) {
            all[at++] = event;
        }
        byte[] line = new byte[8 * all.length + 2];
        for (int at = 0; at < 8 * all.length; at++) {
            line[at + 1] = HEX[all[at / 8] >>> 4 * (at % 8 ^ 1) & 15];
        }
        line[0] = (byte) mark;
        line[line.length - 1] = '\n';
        due -= logged;
        count = 0;
        LATE.clear();
        return line;
    }

    /** The rewritten classes, each under its name and a digest of the class file that it was made from. */
    static final class Classes implements ClassFileTransformer {
        private final Map<String, byte[]> rewritten = new HashMap<>();
        private final Map<String, Integer> digests = new HashMap<>();
        /** Those that can remember nothing of a case. */
        final Set<String> stateless = new HashSet<>();

        Classes(String path) throws IOException {
            try (DataInputStream file = new DataInputStream(new BufferedInputStream(new FileInputStream(path)))) {
                for (int left = file.readInt(); left > 0; left--) {
                    String name = file.readUTF();
                    digests.put(name, file.readInt());
                    if (file.readBoolean()) {
                        stateless.add(name);
                    }
                    rewritten.put(name, file.readNBytes(file.readInt()));
                }
            }
        }

        @Override
        public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
            Integer digest = digests.get(name);
            return digest != null && digest == Arrays.hashCode(bytes) ? rewritten.get(name) : null;
        }
    }

    /** A worker's standard input. What it does before it first reads belongs to every case. */
    private static final class Questions extends InputStream {
        private final InputStream from = stdin;
        private final OutputStream to = stdout;
        private boolean isRead;

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 255;
        }

        @Override
        public int read(byte[] bytes, int at, int most) throws IOException {
            if (!isRead) {
                isRead = true;
                to.write(events(0x1D));
            }
            return from.read(bytes, at, most);
        }

        @Override
        public int available() throws IOException {
            return from.available();
        }
    }

    /** A worker's standard output. */
    private static final class Answers extends OutputStream {
        private final OutputStream to = stdout;
        private final ByteArrayOutputStream line = new ByteArrayOutputStream();

        @Override
        public void write(int one) throws IOException {
            write(new byte[] {(byte) one}, 0, 1);
        }

        @Override
        public synchronized void write(byte[] bytes, int start, int length) throws IOException {
            int ends = 0;
            int rest = start;
            for (int at = start; at < start + length; at++) {
                ends += bytes[at] == '\n' ? 1 : 0;
                rest = bytes[at] == '\n' ? at + 1 : rest;
            }
            line.write(bytes, start, rest - start);
            if (ends > 0) {
                byte[] told = line.size() > 2 ? events(0x1E) : new byte[0];
                // Where several answers come at once, nothing shows which events are whose.
                told = Arrays.copyOf(told, ends == 1 ? told.length : 0);
                byte[] whole = Arrays.copyOf(told, told.length + line.size());
                System.arraycopy(line.toByteArray(), 0, whole, told.length, line.size());
                to.write(whole);
                line.reset();
            }
            line.write(bytes, rest, start + length - rest);
        }
    }

    /** Starts the agent, whose argument is the file of rewritten classes. */
    public static void premain(String classes, Instrumentation jvm) throws IOException {
        String mode = System.getenv("YANG_PROBE");
        turn(System.getenv("YANG_TURN"));
        jvm.addTransformer(new Classes(classes));
        if (mode.equals("w")) {
            stdin = new Questions();
            stdout = new Answers();
            setStreams();
            return;
        }
        Runtime.getRuntime().addShutdownHook(new Thread("yang") {
            @Override
            public void run() {
                try (OutputStream file = new FileOutputStream(mode.substring(1))) {
                    file.write(events(0x1E));
                } catch (IOException error) {
                    // The case then has no route, which the report says.
                    return;
                }
            }
        });
    }
}
