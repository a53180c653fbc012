<?xml version="1.0" encoding="UTF-8"?>
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="learning_control" is_default_profile="true">
    <rtps>
      <!-- Listen on UDP alone. A process that is frozen for a second can lose its shared memory
           port for good, and a writer that opens one can block for a third of a second. -->
      <defaultUnicastLocatorList>
        <locator><udpv4/></locator>
      </defaultUnicastLocatorList>
      <!-- A newcomer that misses an announcement waits for the next, by default 3 s. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>250000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
