import java.io.IOException;
import java.io.Reader;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Properties;
import sun.net.spi.nameservice.NameService;
import sun.net.spi.nameservice.NameServiceDescriptor;

/**
 * Gives a JVM its own hosts file, so that "b1" leads to the proxy between this machine and b1.
 * Every name that the file lacks is 127.0.0.1: nothing ever asks DNS or leaves loopback.
 */
public final class Hosts implements NameService, NameServiceDescriptor {
    @Override
    public InetAddress[] lookupAllHostAddr(String host) throws UnknownHostException {
        Properties hosts = new Properties();
        try (Reader file = Files.newBufferedReader(Paths.get(System.getProperty("hosts.file")))) {
            hosts.load(file);
        } catch (IOException e) {
            throw new UnknownHostException(host + ": " + e);
        }
        byte[] address = InetAddress.getByName(hosts.getProperty(host, "127.0.0.1")).getAddress();
        return new InetAddress[] {InetAddress.getByAddress(host, address)};
    }

    @Override
    public String getHostByAddr(byte[] address) throws UnknownHostException {
        throw new UnknownHostException();
    }

    @Override
    public NameService createNameService() {
        return this;
    }

    @Override
    public String getProviderName() {
        return "tideline";
    }

    @Override
    public String getType() {
        return "hosts";
    }
}
