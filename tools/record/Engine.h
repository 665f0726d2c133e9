// A way of getting samples. Each has a folder; Engines.cpp chooses among them.
#ifndef FPCHAIN_TOOLS_RECORD_ENGINE_H
#define FPCHAIN_TOOLS_RECORD_ENGINE_H

#include "record/Tasks.h"

namespace fpchain::record {

class Session;

/// Its constructor opens its events and adds its series, or throws a Failure.
/// It hears of every change to the session's tasks. One thread does all this.
class Engine : public Observer {
public:
  /// For the user. Empty for one that only serves beside another.
  virtual std::string name() const { return {}; }
  /// Runs once the profile is open, and before a command is released.
  virtual void begin() {}
  /// The longest that the session may sleep.
  virtual Nanoseconds interval() const { return Second; }
  /// Runs each time the session wakes, once the rings are drained. SIGCHLD
  /// wakes it too.
  virtual void poll() {}
  /// Another engine has stopped this thread, which is not a wait of its own.
  virtual void threadHeld(pid_t /*Tid*/) {}
  /// Ends sampling, writes what is left, and adds its losses to its series.
  virtual void finish() = 0;
};

/// Starts those that the settings ask for.
void startEngines(Session &S);

} // namespace fpchain::record

#endif
