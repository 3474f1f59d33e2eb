// Reads the messages that Python and the native runners send. They have no way to call the library,
// which exports no symbol, but any program can call access(), which is hooked.
//
// So the import of calc.py arrives as access(MessagePrefix + Imported + "calc.py"), with the names
// of protocol.def. The hook passes it here, and the kernel never sees it.
#pragma once

// `message` is what follows the prefix. Returns what access() is to return.
int take_message(const char* message);
