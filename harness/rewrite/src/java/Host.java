package yang;

import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.security.CodeSigner;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.Enumeration;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.TimeZone;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.locks.LockSupport;

/**
 * Runs a program's {@code main} once for each case, with its classes loaded anew and on a new thread,
 * unless none of them can remember anything.
 *
 * <p>Its arguments are the file of rewritten classes, the main class, and then the program's own.
 */
final class Host extends Thread {
    /** How many cases may be left stopped in {@code System.exit}, each with all that it holds. */
    private static final int MOST_STOPPED = 300;
    private static final BufferedReader REQUESTS = new BufferedReader(new InputStreamReader(Probe.stdin));
    private static final OutputStream REPLIES = Probe.stdout;
    private static final ThreadGroup THREADS = Thread.currentThread().getThreadGroup();
    private static final Properties PROPERTIES = (Properties) System.getProperties().clone();
    private static final Locale[] LOCALES = {
        Locale.getDefault(), Locale.getDefault(Locale.Category.DISPLAY), Locale.getDefault(Locale.Category.FORMAT)
    };
    private static final Map<String, Found> FOUND = new ConcurrentHashMap<>();
    /** Unwinds a {@code main} that has nothing to catch it with. */
    private static final Error EXIT = new Error();

    private static Probe.Classes classes;
    private static String[] arguments;
    private static FileInputStream stdin;
    private static int stopped;
    /** The loader of the last case, if it can serve the next. */
    private static volatile Loader kept;
    /** The thread for the next case. */
    private static volatile Thread next;

    private Host() {
        super(THREADS, null, "main", 0, false);
    }

    public static void main(String[] all) throws IOException {
        String streams = System.getenv("YANG_PROBE").substring(1);
        classes = new Probe.Classes(all[0]);
        arguments = all;
        stdin = new FileInputStream(new File(streams, "0"));
        Probe.stdin = stdin;
        Probe.stdout = new FileOutputStream(new File(streams, "1"), true);
        Probe.stderr = new FileOutputStream(new File(streams, "2"), true);
        Probe.isHosted = true;
        Thread.currentThread().setName("yang");
        new Host().start();
    }

    /** Starting a thread takes longer than most cases do, so one goes on for as long as its classes are kept. */
    @Override
    public void run() {
        do {
            runCase();
        } while (next == this);
    }

    private void runCase() {
        int code = 0;
        try {
            String request = REQUESTS.readLine();
            if (request == null) {
                Runtime.getRuntime().halt(0);
            }
            reset(request);
            callMain(Class.forName(arguments[1], false, getContextClassLoader()));
        } catch (InvocationTargetException | ExceptionInInitializerError error) {
            if (error.getCause() == EXIT) {
                return;
            }
            getUncaughtExceptionHandler().uncaughtException(this, error instanceof Error ? error : error.getCause());
            code = 1;
            kept = null;
        } catch (Throwable error) {
            fail(error);
        }
        // A JVM ends once its last thread has that is no daemon.
        for (Thread other = another(false); other != null; other = another(false)) {
            try {
                other.join();
            } catch (InterruptedException error) {
                continue;
            }
        }
        finish(code);
    }

    /** Puts back what a program can change in the JDK's own classes, which all cases share. */
    private void reset(String request) throws IOException {
        Probe.turn(request);
        interrupted();
        setName("main");
        setPriority(NORM_PRIORITY);
        setUncaughtExceptionHandler(null);
        stdin.getChannel().position(0);
        System.setProperties((Properties) PROPERTIES.clone());
        Locale.setDefault(LOCALES[0]);
        Locale.setDefault(Locale.Category.DISPLAY, LOCALES[1]);
        Locale.setDefault(Locale.Category.FORMAT, LOCALES[2]);
        TimeZone.setDefault(null);
        Thread.setDefaultUncaughtExceptionHandler(null);
        Probe.setStreams();
        Loader loader = kept == null ? new Loader() : kept;
        kept = loader;
        setContextClassLoader(loader);
    }

    /** Since Java 25, {@code main} need not be static or take arguments. */
    private static void callMain(Class<?> program) throws ReflectiveOperationException {
        Method main;
        try {
            main = program.getDeclaredMethod("main", String[].class);
        } catch (NoSuchMethodException none) {
            main = program.getDeclaredMethod("main");
        }
        Object instance = null;
        if (!Modifier.isStatic(main.getModifiers())) {
            Constructor<?> constructor = program.getDeclaredConstructor();
            constructor.setAccessible(true);
            instance = constructor.newInstance();
        }
        Object[] given = {Arrays.copyOfRange(arguments, 2, arguments.length)};
        main.setAccessible(true);
        main.invoke(instance, Arrays.copyOf(given, main.getParameterCount()));
    }

    /** Some other thread that the case has started. */
    private static Thread another(boolean mayBeDaemon) {
        Thread[] threads = new Thread[THREADS.activeCount() + 8];
        for (Thread thread : Arrays.copyOf(threads, THREADS.enumerate(threads))) {
            boolean isOurs = thread instanceof Host || thread instanceof ForkJoinWorkerThread && thread.isDaemon();
            boolean isJvms = thread.getName().equals("DestroyJavaVM") || thread.getName().equals("yang");
            if (!isOurs && !isJvms && (mayBeDaemon || !thread.isDaemon())) {
                return thread;
            }
        }
        return null;
    }

    /**
     * Ends the case. A real exit runs no {@code finally} and closes no file, so the thread is left stopped where it is,
     * unless nothing lies between the call and the host.
     */
    static void exit(int code, boolean isUnguarded) {
        int frames = 0;
        for (StackTraceElement frame : isUnguarded ? new Throwable().getStackTrace() : new StackTraceElement[0]) {
            boolean isReflection = frame.getClassName().contains(".reflect.") || frame.getClassName().contains(".invoke.");
            frames += isReflection || frame.getClassName().startsWith("yang.") ? 0 : 1;
        }
        boolean canUnwind = frames == 1 && Thread.currentThread() instanceof Host;
        stopped += canUnwind ? 0 : 1;
        // A thread that is left stopped may hold the lock of a class.
        kept = canUnwind ? kept : null;
        finish(code);
        while (!canUnwind) {
            Thread.interrupted();
            LockSupport.park();
        }
        throw EXIT;
    }

    /** Answers, and sees to the thread for the next case. Where this one has left a thread, there is none. */
    private static synchronized void finish(int code) {
        Runtime jvm = Runtime.getRuntime();
        boolean isFull = stopped > 0 && jvm.totalMemory() - jvm.freeMemory() > jvm.maxMemory() / 4;
        boolean isLast = stopped >= MOST_STOPPED || isFull || another(true) != null;
        try {
            ByteArrayOutputStream reply = new ByteArrayOutputStream();
            reply.write(Probe.events(0x1E));
            String ending = "exit ".concat(Integer.toString(code & 255)).concat(isLast ? " last\n" : "\n");
            reply.write(ending.getBytes(StandardCharsets.US_ASCII));
            reply.writeTo(REPLIES);
            if (isLast) {
                jvm.halt(0);
            }
            next = kept == null ? new Host() : currentThread();
            if (next != currentThread()) {
                next.start();
            }
        } catch (Throwable error) {
            fail(error);
        }
    }

    /** Gives up, so that the harness runs the case in a process of its own. */
    private static void fail(Throwable error) {
        new java.io.PrintStream(new FileOutputStream(java.io.FileDescriptor.err), true).println(error);
        Runtime.getRuntime().halt(1);
    }

    /** A class on the class path, as it is to be defined. */
    private static final class Found {
        final byte[] bytes;
        final ProtectionDomain domain;
        final boolean isStateless;

        Found(String path, URL url) throws IOException {
            try (InputStream file = url.openStream()) {
                byte[] original = file.readAllBytes();
                byte[] rewritten = classes.transform(null, path, null, null, original);
                bytes = rewritten == null ? original : rewritten;
                isStateless = rewritten != null && classes.stateless.contains(path);
            }
            String whole = url.toString();
            int inJar = whole.indexOf("!/");
            String home = inJar < 0 ? whole.substring(0, whole.length() - path.length() - 6) : whole.substring(4, inJar);
            domain = new ProtectionDomain(new CodeSource(java.net.URI.create(home).toURL(), (CodeSigner[]) null), null);
        }
    }

    /** Defines the program and its libraries anew, so that all their static fields begin afresh. */
    private static final class Loader extends ClassLoader {
        Loader() {
            super(getPlatformClassLoader());
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolves) throws ClassNotFoundException {
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null || name.startsWith("yang.Probe")) {
                return loaded != null ? loaded : Class.forName(name);
            }
            return FOUND.containsKey(name) ? findClass(name) : super.loadClass(name, resolves);
        }

        @Override
        protected synchronized Class<?> findClass(String name) throws ClassNotFoundException {
            Found found = FOUND.get(name);
            if (found == null) {
                String path = name.replace('.', '/');
                URL url = getSystemResource(path.concat(".class"));
                if (url == null || url.getProtocol().equals("jrt")) {
                    return getSystemClassLoader().loadClass(name);
                }
                try {
                    found = new Found(path, url);
                } catch (IOException | IllegalArgumentException error) {
                    fail(error);
                }
                FOUND.put(name, found);
            }
            kept = found.isStateless ? kept : null;
            return defineClass(name, found.bytes, 0, found.bytes.length, found.domain);
        }

        @Override
        protected URL findResource(String name) {
            return getSystemResource(name);
        }

        @Override
        protected Enumeration<URL> findResources(String name) throws IOException {
            return getSystemResources(name);
        }
    }
}
