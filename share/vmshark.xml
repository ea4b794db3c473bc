<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <!-- By content alone, since many other files end in .dat. -->
  <mime-type type="application/x-trace-cmd">
    <comment>trace-cmd recording</comment>
    <icon name="vmshark"/>
    <magic priority="60">
      <match type="string" offset="0" value="\x17\x08\x44tracing"/>
    </magic>
  </mime-type>
</mime-info>
