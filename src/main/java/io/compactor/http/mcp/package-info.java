/**
 * The recall tools over MCP's Streamable HTTP. It is written by hand, since the official SDK depends on a release
 * candidate of Reactor, and two tools without a session need only five methods.
 */
@NullMarked
package io.compactor.http.mcp;

import org.jspecify.annotations.NullMarked;
