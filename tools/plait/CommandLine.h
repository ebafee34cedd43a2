// The subcommands' options.

#pragma once

namespace plait::tool {

/// Runs the subcommand that the words ask for. May throw a Failure.
void runCommandLine(int argc, char **argv);

} // namespace plait::tool
