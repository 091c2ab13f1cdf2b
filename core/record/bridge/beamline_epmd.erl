%% Stands in for epmd where the user has given each node's address, as for a tunnel.
-module(beamline_epmd).
-export([start_link/0, address_please/3, port_please/2, names/1]).

-spec start_link() -> ignore.
start_link() -> ignore.

-spec address_please(string(), string(), inet:address_family()) ->
    {ok, inet:ip_address(), inet:port_number(), pos_integer()} | {error, term()}.
address_please(Name, Host, Family) ->
    {Address, Port} = persistent_term:get({?MODULE, list_to_atom(Name ++ "@" ++ Host)}),
    case inet:getaddr(Address, Family) of
        {ok, Ip} -> {ok, Ip, Port, 6};
        Error -> Error
    end.

-spec port_please(term(), term()) -> noport.
port_please(_, _) -> noport.

-spec names(term()) -> {error, address}.
names(_) -> {error, address}.
