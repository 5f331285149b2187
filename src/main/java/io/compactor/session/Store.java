package io.compactor.session;

/** The state of the sessions of one partition. Reads see earlier writes. Nobody writes during a scan. */
public interface Store extends StoreReader {
    void put(byte[] key, byte[] value);

    void delete(byte[] key);
}
