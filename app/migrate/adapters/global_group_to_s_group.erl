%% From global_group to SD Erlang's s_group, for nodes that are in one group each. A name is sought
%% only in the node's own group, where global_group went on to the others.
-module(global_group_to_s_group).
-compile([export_all, nowarn_export_all]).

old_api_module_name() -> global_group.

global_groups() ->
    case s_group:s_groups() of
        {[Own], Others} -> {Own, Others};
        undefined -> undefined
    end.

own_nodes() -> s_group:own_nodes().

monitor_nodes(Flag) -> s_group:monitor_nodes(Flag).

sync() -> s_group:sync().

whereis_name(Name) -> s_group:whereis_name(element(1, hd(s_group:own_s_groups())), Name).

send(Name, Message) ->
    case s_group:send(element(1, hd(s_group:own_s_groups())), Name, Message) of
        {badarg, {_, Lost, Unsent}} -> {badarg, {Lost, Unsent}};
        Pid when is_pid(Pid) -> Pid
    end.

%% s_group gives each name with its group.
registered_names(Where) -> element(2, lists:unzip(s_group:registered_names(Where))).
