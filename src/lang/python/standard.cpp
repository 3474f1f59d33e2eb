#include "lang/python/standard.h"

#include "base/text.h"

namespace whittle::lang::python {

bool is_standard(std::string_view module) {
  return is_one_of(
      module.substr(0, module.find('.')),
      "abc argparse array ast asyncio atexit base64 bdb binascii bisect builtins bz2 cProfile "
      "calendar cmath cmd code codecs codeop collections colorsys compileall concurrent "
      "configparser contextlib contextvars copy copyreg csv ctypes curses dataclasses datetime "
      "dbm decimal difflib dis doctest email encodings enum errno faulthandler fcntl filecmp "
      "fileinput fnmatch fractions ftplib functools gc getopt getpass gettext glob graphlib grp "
      "gzip hashlib heapq hmac html http imaplib importlib inspect io ipaddress itertools json "
      "keyword linecache locale logging lzma mailbox marshal math mimetypes mmap modulefinder "
      "msvcrt multiprocessing netrc ntpath numbers opcode operator optparse os pathlib pickle "
      "pickletools pkgutil platform plistlib poplib posix posixpath pprint profile pstats pty "
      "pwd py_compile pyclbr pydoc pyexpat queue quopri random re reprlib resource runpy sched "
      "secrets select selectors shelve shlex shutil signal smtplib socket socketserver sqlite3 "
      "ssl stat statistics string stringprep struct subprocess symtable sys sysconfig syslog "
      "tabnanny tarfile tempfile termios textwrap threading time timeit token tokenize tomllib "
      "trace traceback tracemalloc tty types typing unicodedata unittest urllib uuid venv "
      "warnings wave weakref webbrowser winreg winsound wsgiref xml xmlrpc zipapp zipfile "
      "zipimport zlib zoneinfo");
}

}  // namespace whittle::lang::python
